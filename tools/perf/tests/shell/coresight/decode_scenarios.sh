#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: mistakes in a test's scenario are refused

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

synthesize()
{
	printf '%s\n' "$@" | perf test -w cs_etm_synth "$work" -
}

title="scenario"
expect_refusal 'no command "units"' synthesize "units 0"
expect_refusal 'unexpected "row"' synthesize "unit 0 row"
expect_refusal 'CPU 1 has no unit' synthesize "unit 0" "trace 1 E"
expect_refusal 'no packet "EX"' synthesize "unit 0" "trace 0 EX"
expect_refusal '"nowhere" is not a number' synthesize "image /a 1000" "code b nowhere"
expect_refusal 'out of range' synthesize "image /a 1000" "code cbz 900000"
expect_refusal 'no aux line' synthesize "unit 0" "trace 0 E"
expect_refusal 'before the first record' synthesize "unit 0" "1 100 exit" "file pipe"
expect_refusal 'Usage' perf test -w cs_etm_synth "$work" per-core
