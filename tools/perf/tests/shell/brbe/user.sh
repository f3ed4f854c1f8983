#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# BRBE: branches in user space
# Needs trace hardware.

# shellcheck source=../lib/brbe.sh
. "$(dirname "$0")/../lib/brbe.sh" u

record_branches any,u perf test -w brstack

read_branches brstacksym
expect_from workload_branches < <(expected_branches CALL IND_CALL RET COND UNCOND)
expect_full_stack

# None is lost or out of order: each lands in the function that the next one leaves.
expect_none 'sample == newer_sample && to ~ /^brstack_/ && name(to) != name(newer) {
		print from, to, "is followed by a branch from", newer
	}
	{ newer_sample = sample; newer = from }'

# A call lands on its function's first instruction.
expect_none 'type ~ /CALL/ && to ~ /^brstack/ && to !~ /\+0x0$/ { print from, to }'

expect_from distinct 'cycles > 0 { print "cycles are counted" }' <<<"cycles are counted"

read_branches brstack
expect_none 'in_kernel(from) || in_kernel(to) { print from, to }'
