#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: a thread that moves between CPUs (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

((${#cpus[@]} > 1)) || skip "only one CPU has a trace unit"

# There and back again, so that neither CPU by CPU nor the reverse is the right order.
mapfile -t route < <(printf '%s\n' "${cpus[@]:0:4}"; printf '%s\n' "${cpus[@]:0:4}" | tac)

for line in "cs_etm//u --per-thread" cs_etm//u cs_etm/timestamp=0/u; do
	read -ra options <<<"$line"
	record "$line" -e "${options[@]}" -- migrate "${route[@]}"
	expect_from steps CPU < <(printf '%s\n' "${route[@]}")
	expect_from steps CPU --cpu "${cpus[1]}" < <(printf '%s\n' "${cpus[1]}" "${cpus[1]}")
done
