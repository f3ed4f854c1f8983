#!/bin/bash
# CoreSight recording: snapshots (exclusive)
# SPDX-License-Identifier: GPL-2.0
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

kilobytes=128

record "one that holds the whole run" -e cs_etm//u --per-thread -Se -m ,${kilobytes}K -- calls 100
expect_from steps STEP < <(laps 100)

# A lap has seven branches, three of them returns: it takes from 1 to 32 bytes.
record "one after a wrap" -e cs_etm//u --per-thread -Se -m ,${kilobytes}K -- calls 200000
steps STEP >"$work/all" 2>"$work/stderr" || fail "perf script failed: $(<"$work/stderr")"

# What is left begins anywhere in a lap, after an error that tells of the loss.
sed -n '/^both$/,$p' "$work/all" >"$work/kept"
kept=$(grep -c both "$work/kept")
expect_that "the start is overwritten" "$(grep -c first "$work/all") == 0"
expect_that "a buffer's worth is kept" "$kept > $kilobytes * 1024 / 32"
expect_from cat "$work/kept" < <(laps "$kept" | tail -n +2)
