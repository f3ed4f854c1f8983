#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: sparse CPU lists (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

((${#cpus[@]} > 1)) || skip "only one CPU has a trace unit"

# The program visits every CPU, and is seen on those that are traced.
trace_only()
{
	local IFS=,

	home=$2 record "$1" -e cs_etm//u -C "${*:2}" -- migrate "${cpus[@]}"
	expect_from steps CPU < <(printf '%s\n' "${@:2}")
}

half=$((${#cpus[@]} / 2))
mapfile -t odd < <(printf '%s\n' "${cpus[@]}" | sed -n '2~2p')

trace_only "the first half" "${cpus[@]:0:half}"
trace_only "the second half" "${cpus[@]:half}"
trace_only "the odd CPUs" "${odd[@]}"
