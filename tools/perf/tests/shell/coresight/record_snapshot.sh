#!/bin/bash
# CoreSight recording: snapshots (exclusive)
# SPDX-License-Identifier: GPL-2.0
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

kilobytes=32

record "one that holds the whole run" -e cs_etm//u --per-thread -Se -m ,${kilobytes}K -- calls 100
expect_laps 100

# A lap has seven branches, three of them returns: it takes from 1 to 32 bytes.
record "one after a wrap" -e cs_etm//u --per-thread -Se -m ,${kilobytes}K -- calls 50000
laps >"$work/laps" 2>"$work/stderr" || fail "perf script failed: $(<"$work/stderr")"
read -r kept _ < <(grep laps "$work/laps")
expect_that "a buffer's worth is kept" "${kept:-0} > $kilobytes * 1024 / 32"

# What is left begins anywhere in a lap, after an error that tells of the loss.
expect_from sed -E '1,4{/Lost trace data|mid-stream|^(left|right)$/d}' "$work/laps" <<END
$kept laps
last
END
