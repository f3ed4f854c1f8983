#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: snapshots (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

kilobytes=32

record "one that holds the whole run" -e cs_etm//u --per-thread -Se -m ,${kilobytes}K -- calls 100
expect_laps 100

# A lap has seven branches, three of them returns: it takes from 1 to 32 bytes.
record "one after a wrap" -e cs_etm//u --per-thread -Se -m ,${kilobytes}K -- calls 50000
laps >"$work/laps" 2>"$work/stderr" || fail "perf script failed: $(<"$work/stderr")"
kept=$(awk '/ laps$/ { sum += $1 } END { print sum + 0 }' "$work/laps")
expect_that "a buffer's worth is kept" "$kept > $kilobytes * 1024 / 32"

# Trace is lost before the oldest byte, and a TRBE also loses some each time that it wraps. A lap
# may be broken only next to such a loss.
rest()
{
	sed -E 's/.*(Lost trace data|mid-stream).*/LOSS/' "$work/laps" | tr '\n' , | sed -E '
		s/(both,(left,)?)?LOSS,((left,)?right,)?//g
		s/[0-9]+ laps,//g
		s/,/\n/g'
}

expect_from rest <<<last

# The size of each copy of the buffer, and then the steps that are not part of a lap.
copies()
{
	local size

	on_data script --no-itrace -D | sed -En 's/.*PERF_RECORD_AUXTRACE size: (\w+).*/\1/p' |
		while read -r size; do
			((size == kilobytes * 1024)) && echo full || echo part
		done
	laps | grep -E '^(first|last|100 laps)$'
}

# The last run also fills an ETR's own buffer, whose size is a multiple of the AUX area's.
record "several" -e cs_etm//u --per-thread -S -m ,${kilobytes}K -- \
	snapshots "$work/control" "$work/ack" 20000 100 250000
expect_from copies <<END
full
part
full
last
first
100 laps
last
last
END
