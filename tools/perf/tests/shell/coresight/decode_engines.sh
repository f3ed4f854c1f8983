#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: both engines on large recordings

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

digest()
{
	on_data script "$@" | cksum
}

for mode in per-thread per-cpu; do
	title=$mode
	perf test -w cs_etm_synth "$work" "$mode" 0.01 || fail "no recording"

	for line in "--itrace=i997il8e -F tid,cpu,ip,brstack" "--itrace=ce -F tid,flags,ip,addr"; do
		read -ra options <<<"$line"
		on_data script "${options[@]}" >"$work/default"
		(($(wc -l <"$work/default") > 100)) || fail "too few samples"
		! grep -m 1 "trace error" "$work/default" || fail "the trace has errors"
		expect_from with_engine opencsd digest "${options[@]}" \
			<<<"$(cksum <"$work/default")"
	done
done

title="the setting"
perf config cs-etm.decoder=neither
expect_refusal "native.*opencsd" on_data script
