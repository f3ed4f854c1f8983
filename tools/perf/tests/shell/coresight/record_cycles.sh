#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: cycle counts (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_id_bits trcidr0 '1 << 7' "cycle counter"

record "a loop of calls" -e cs_etm/cycacc=1/u --per-thread -- calls 1000
expect_that "cycles are counted" "$(count_packets I_CCNT) > 0"
expect_laps 1000
