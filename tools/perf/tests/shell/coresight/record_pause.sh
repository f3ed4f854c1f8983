#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: events that pause and resume the trace (exclusive)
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
	on_data script --itrace=ce -F event,ip,addr,sym |
		awk '/trace error/ { print } /^ *branches/ && $NF ~ /^__arm64_sys_/ { print $NF }'
}
expect_from system_calls <<<__arm64_sys_newuname
