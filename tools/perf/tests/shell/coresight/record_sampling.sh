#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: periods of time, and stacks for another event (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_nest.sh
. "$(dirname "$0")/../lib/cs_etm_nest.sh"

build_nest 1 100 20000
record_nest "laps with a timer" -e cs_etm//u -e cpu-clock/period=2000000,name=tick/u

# instructions ARG...: the microsecond and the period of each instruction sample.
instructions()
{
	on_data script -F time,period,event "$@" |
		awk '/instructions/ { gsub(/[.:]/, "", $1); print $1, $2 }'
}

# T, for machines whose driver cannot tell that the clock is the kernel's.
instructions --itrace=Ti2ms >"$work/2ms"
read -r count span < <(awk 'NR == 1 { first = $1 } END { print NR, $1 - first }' "$work/2ms")
read -r ticks run < <(on_data script --no-itrace -F time |
	awk '{ gsub(/[.:]/, "") } NR == 1 { first = $1 } END { print NR, $1 - first }')
expect_that "there is at most a sample in each 2 ms" "$count <= $span / 2000 + 2"
expect_that "they keep up with cpu-clock" "$ticks >= 3 && $count >= $ticks / 2"
expect_that "they cover the run" "$span >= $run - 4000"
expect_from instructions --itrace=Ti2000us <"$work/2ms"

returns()
{
	on_data script --itrace=Tr -F time,ip,addr,flags "$@" | awk '$2 == "return"'
}

# A window has just what the whole has between its ends.
returns --ns >"$work/whole"
from=$(awk '{ time[NR] = $1 + 0 } END { printf "%.4f", time[int(NR / 2)] - 0.001 }' "$work/whole")
to=$(awk -v from="$from" 'BEGIN { printf "%.4f", from + 0.002 }')
awk -v from="$from" -v to="$to" '$1 + 0 >= from && $1 + 0 <= to' "$work/whole" >"$work/window"
expect_that "the window has trace" "$(wc -l <"$work/window") > 0"
expect_from returns --ns --time "$from,$to" <"$work/window"

# Of the samples in inner, which takes most of the time.
chains()
{
	on_data script --itrace="$1" -F event,ip,sym |
		awk -v RS= '/trace error/ { print } $3 == "inner" { print $3, $5, $7 }' | sort -u
}

newest_branches()
{
	on_data script --itrace="$1" -F ip,sym,brstacksym | awk '/trace error/ { print }
		sub(/^ *[0-9a-f]+ inner/, "") {
			calls = 0
			for (i = 1; i <= NF && calls < 2; i++)
				if (split($i, part, "/") && part[7] == "CALL")
					print ++calls, part[1], part[2]
			if (calls < 2)
				print "too few calls:", $0
		}' | sort -u
}

for clock in T Z; do
	expect_from chains "${clock}Ge" <<<"inner outer _start"
	expect_from newest_branches "${clock}L32e" <<-END
		1 outer+0x4 inner+0x0
		2 _start+0x20 outer+0x0
	END
done
