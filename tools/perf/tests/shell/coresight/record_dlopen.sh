#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: dlclose, then dlopen at the same address (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

for dir in "$(dirname "$(realpath "$workload_perf")")" "$(perf --exec-path)"; do
	first=$dir/dlfilters/dlfilter-test-api-v0.so second=$dir/dlfilters/dlfilter-test-api-v2.so
	[[ -f $first ]] && break
done
[[ -f $first ]] || skip "perf's dlfilters, which serve as libraries, are not installed"

callees()
{
	on_data script --itrace=ce -F flags,ip,addr,sym,dso | awk '
		/trace error/ { print }
		$1 == "call" && $(NF - 1) == "filter_description" { gsub(/.*\/|\)/, ""); print }'
}

for line in cs_etm//u "cs_etm//u --per-thread"; do
	read -ra options <<<"$line"
	record "$line" -e "${options[@]}" -- dlopen "$first" "$second" "$first"
	expect_that "they share an address" "$(sort -u "$work/output" | wc -l) == 1"
	expect_from callees < <(printf '%s\n' "${first##*/}" "${second##*/}" "${first##*/}")
done
