#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: branch broadcast (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_id_bits trcidr0 '1 << 5' "branch broadcast"

# A lap has three returns, which always need an address, and four direct branches.
record "a loop of calls" -e cs_etm/branch_broadcast=1/u --per-thread -- calls 1000
expect_that "direct branches have addresses" "$(count_packets I_ADDR) >= 7 * 1000"
expect_laps 1000
