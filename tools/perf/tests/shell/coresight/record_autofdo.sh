#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: perf inject for AutoFDO (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

# The branches between steps in all stacks. What a profile needs of a stack is that each branch
# leaves the function that the one before it entered.
edges()
{
	data=$work/injected on_data script -F brstacksym | awk '{
		for (i = 1; i <= NF; i++) {
			split($i, ends, /(\+0x[0-9a-f]+)?\//)
			if (ends[1] ~ /^step_/ && ends[2] ~ /^step_/ && ends[1] != ends[2])
				print ends[1], ends[2]
			if (i > 1 && ends[2] ~ /^step_/ && ends[2] != left)
				print "entered", ends[2], "but left", left
			left = ends[1]
		}
		if (NF == 16)
			print "a full stack"
	}' | sort -u
}

record "a loop of calls" -e cs_etm//u -- calls 2000
expect_from on_data inject --itrace=i997il16 --strip -o "$work/injected" </dev/null
expect_that "the trace is stripped" \
	"$(data=$work/injected on_data report --stats | grep -c AUXTRACE) == 0"
expect_from edges <<END
a full stack
step_both step_left
step_both step_right
step_left step_both
step_right step_both
END
