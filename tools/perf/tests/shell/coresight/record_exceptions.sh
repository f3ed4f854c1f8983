#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: exception entries and returns (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

[[ $(uname -m) == aarch64 ]] || skip "the workload is A64 code"
need_kcore

# Pairs each entry between the program's two steps with its return, and prints the kinds of pair
# that it finds: "WHERE ENTRY RETURN DISTANCE [NOTE]". A return to an untraced level is a trace
# start. Interrupts come anywhere, so only the timer's in user space is sure to be seen, and other
# pairs are printed only if they are wrong.
pairs()
{
	on_data script --itrace=be -F flags,ip,addr,sym | awk -v kernel="$1" '
	function low_bits(hex,    i, value) {
		for (i = length(hex) - 7; i <= length(hex); i++)
			value = 16 * value + \
				(i > 0 ? index("123456789abcdef", substr(hex, i, 1)) : 0)
		return value
	}
	function leave(how,    distance, where) {
		if (!depth) {
			print "a return with no entry:", $0
			return
		}
		distance = low_bits(to) - low_bits(source[depth])
		where = symbol[depth]
		if (where !~ /^raise_/ || kind[depth] == "hw int")
			where = depth > 1 ? "kernel" : "user"
		if (where ~ /^raise_/ || where == "kernel" && kind[depth] == "int" ||
		    where == "user" && kind[depth] == "hw int" && (timer[depth] || !kernel) ||
		    distance != (kind[depth] == "syscall" ? 4 : 0) ||
		    kernel && how != (kind[depth] == "syscall" ? "sysret" : "iret"))
			print where, kind[depth], how, distance,
				where == "raise_syscall" ? gap[depth] : ""
		depth--
	}
	/trace error/ { print; next }
	{
		flags = $1
		for (i = 2; i < NF - 4; i++)
			flags = flags " " $i
		from = $(NF - 4); to = $(NF - 1)
	}
	flags == "call" && $NF == "step_first" { between = 1 }
	flags == "call" && $NF == "step_last" {
		between = 0
		print "depth", depth + 0, "at the end"
	}
	!between { next }

	flags ~ /^tr strt/ && depth { if (kernel) gap[1] = "across a gap"; else leave("start") }
	$NF ~ /^arch_timer_handler/ { timer[depth] = 1 }
	flags ~ /(iret|sysret)$/ { leave(flags) }
	flags ~ /(int|syscall)$/ {
		depth++
		sub(/^tr end /, "", flags)
		kind[depth] = flags; source[depth] = from; symbol[depth] = $(NF - 3)
		timer[depth] = gap[depth] = ""
	}' | sort -u
}

# The first run of a function may fault on its code: that pair, at the function, is allowed for.
sure_pairs()
{
	pairs "$1" | grep -Ev '^raise_(syscall|mrs|interrupt) int (iret|start) 0'
}

record "user and kernel" -e cs_etm//uk --per-thread --kcore -m ,16M -- exceptions
expect_from sure_pairs 1 <<END
depth 0 at the end
kernel int iret 0
raise_fault int iret 0
raise_mrs int iret 4
raise_syscall syscall sysret 4 across a gap
user hw int iret 0
END

record "user only" -e cs_etm//u --per-thread -- exceptions
expect_from sure_pairs 0 <<END
depth 0 at the end
raise_fault int start 0
raise_mrs int start 4
raise_syscall syscall start 4
user hw int start 0
END
