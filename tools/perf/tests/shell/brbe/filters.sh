#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# BRBE: filters by type of branch
# Needs trace hardware.

# shellcheck source=../lib/brbe.sh
. "$(dirname "$0")/../lib/brbe.sh" u

# check FILTER TYPE...: it gives all of the workload's branches of those types, and no other type.
check()
{
	record_branches "$1,u" perf test -w brstack
	read_branches brstacksym
	expect_from workload_branches < <(expected_branches "${@:2}")
	expect_from distinct '{ print type }' < <(printf '%s\n' "${@:2}")
	expect_full_stack
}

check any_call CALL IND_CALL
check call CALL
check ind_call IND_CALL
check any_ret RET
check cond COND

# That workload has none of these, but each call through the PLT makes one.
record_syscalls ind_jmp,u
read_branches brstack
expect_from distinct '{ print type }' <<<IND
expect_full_stack
