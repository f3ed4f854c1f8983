#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: IPC, and cycles in samples (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_nest.sh
. "$(dirname "$0")/../lib/cs_etm_nest.sh"

need_id_bits trcidr0 '1 << 7' "cycle counter"

build_nest 500 0 0
record_nest "500 laps" -e cs_etm/cycacc=1/u

# The packets' own counts are the measure of each view. Those after the last sample are in none.
read -r total most < <(on_data script --itrace=bd+o -F ip |
	awk '$2 == "cycles" { sum += $1; if ($1 > most) most = $1 } END { print sum, most }')
expect_that "cycles are counted" "total > 0"

# expect_total WHAT CYCLES
expect_total()
{
	expect_that "$1 add up" "$2 <= $total && $2 >= $total - 2 * $most"
}

ipc()
{
	on_data script --itrace="$1" -F ip,ipc |
		awk -F '[(/)]' '/IPC/ { insns += $2; cycles += $3 }
			END { print insns + 0, cycles + 0 }'
}

for itrace in b bA; do
	read -r insns cycles < <(ipc $itrace)
	expect_total "the cycles of $itrace" "$cycles"
	expect_that "$itrace has the instructions" "$insns > 400 * 13 && $insns <= 8 + 500 * 13 + 3"
done
expect_total "the periods of y" \
	"$(on_data script --itrace=y1i -F period | awk '{ sum += $1 } END { print sum + 0 }')"

# With a sample at each instruction, each branch is the newest of some stacks in a row.
expect_total "the cycles in branch stacks" "$(on_data script --itrace=i1il1 -F brstack |
	awk -F / '$1 != last { sum += $6 } { last = $1 } END { print sum + 0 }')"

for dir in "$(dirname "$(realpath "$(command -v perf)")")" "$(perf --exec-path)"; do
	filter=$dir/dlfilters/dlfilter-show-cycles.so
	[[ -f $filter ]] && break
done
[[ -f $filter ]] || skip "perf's dlfilters are not installed"

# It keeps a running total for each CPU.
expect_total "the dlfilter's cycles" "$(on_data script --itrace=bA -F cpu --dlfilter "$filter" |
	awk '{ last[$NF] = $1 } END { for (cpu in last) sum += last[cpu]; print sum + 0 }')"
