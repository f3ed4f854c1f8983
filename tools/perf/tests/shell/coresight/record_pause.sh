#!/bin/bash
# CoreSight recording: events that pause and resume the trace (exclusive)
# SPDX-License-Identifier: GPL-2.0
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_kcore
perf list syscalls:sys_enter_newuname | grep -q newuname || skip "system calls have no tracepoints"

title="one system call"
perf record -o "$data" --no-bpf-event --kcore --per-thread -e cs_etm/aux-action=start-paused/k \
	-e syscalls:sys_enter_newuname/aux-action=resume/ \
	-e syscalls:sys_exit_newuname/aux-action=pause/ -- uname >/dev/null 2>"$work/stderr" ||
	fail "perf record failed: $(<"$work/stderr")"

system_calls()
{
	on_data script --itrace="$1" -F event,ip,addr,sym "${@:2}" |
		awk '/trace error/ { print } /^ *branches/ && $NF ~ /^__arm64_sys_/ { print $NF }'
}
expect_from system_calls ce <<<__arm64_sys_newuname

# The tracepoint that ends the trace gets the newest branches of the kernel that led to it.
calls_before_exit()
{
	on_data script --itrace=L1024 -F event,ip,brstacksym |
		awk '/sys_exit_newuname/' | grep -o '/__arm64_sys_[a-z]*+0x0/'
}
expect_from calls_before_exit <<<"/__arm64_sys_newuname+0x0/"
