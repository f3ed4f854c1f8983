#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: the return stack (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_id_bits trcidr0 '1 << 9' "return stack"

# A lap has three returns, and no other branch that needs an address.
record "a loop of calls" -e cs_etm/retstack=1/u --per-thread -- calls 1000
expect_that "most returns have no address" "$(count_packets I_ADDR) < 1000"
expect_laps 1000
