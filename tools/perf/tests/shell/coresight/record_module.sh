#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: a kernel module (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_kcore

# The trace unit's own driver is the one module that is sure to be there, if any is.
unit=$pmu/cpu${cpus[0]}
module=$(basename "$(realpath -q "$unit/../driver/module")")
read -r _ size _ _ _ base _ < <(grep "^$module " /proc/modules) ||
	skip "the trace unit's driver is not a module"

# Calls and returns to and from the function that shows the file, and any errors. Its own call may
# go by way of a PLT entry, which has no name.
crossings()
{
	local flags from caller to callee

	on_data script --itrace=be -F flags,ip,addr,sym |
		grep -E 'trace error|^ *(call|return) .* cpu_show( |$)' |
		while read -r flags from caller _ to callee; do
			[[ $caller == cpu_show ]] && address=0x$from || address=0x$to
			((address - base >= 0 && address - base < size)) || echo "outside $module:"
			echo "$flags $caller $callee"
		done | sed -E 's/^(call cpu_show) .*/\1/; s/ (scnprintf|sysfs_emit)/ FORMAT/'
}

record "reading its sysfs file" -e cs_etm//uk --per-thread --kcore -- read "$unit/cpu"
expect_from crossings <<END
call dev_attr_show cpu_show
call cpu_show
return FORMAT cpu_show
return cpu_show dev_attr_show
END

# This vmlinux has zeros for dev_attr_show, so it can only lend addresses to the recording's code.
title="a profile at the addresses of a vmlinux"
hash as ld 2>/dev/null || skip "there is no assembler or no linker"
read -r text show < <(grep -E ' (_text|dev_attr_show)$' /proc/kallsyms |
	cut -d' ' -f1 | sort | xargs)
as -o "$work/vmlinux.o" <<<".globl _text; _text = . - $((0x$show - 0x$text)); .skip 256"
ld -Ttext=0x10000000 -e 0 -o "$work/vmlinux" "$work/vmlinux.o"

calls_of_show()
{
	perf coresight profile --format bolt -i "$data" -k "$work/vmlinux" --dsos vmlinux -o - |
		awk '$3 == 10000000 { print $1, $2, $4 }'
}
expect_from calls_of_show <<<"B X:0 1"
