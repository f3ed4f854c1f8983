#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: address filters (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_id_bits trcidr4 0xf "address comparators"

# The functions that instructions ran in, and any errors.
functions()
{
	on_data script --itrace=i1ie -F ip,sym |
		awk '/trace error/ { print; next } { print $2 }' | uniq
}

file=$(realpath "$workload_perf")
record "two functions" -e cs_etm//u --per-thread \
	--filter "filter step_left @ $file, filter step_right @ $file" -- calls 20
expect_from functions < <(repeat 20 step_left step_right)
