#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: exec (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

program=$(realpath "$(type -P true)")

# Who ran code from the old program's file and from the new one's, and any errors.
runners()
{
	on_data script --itrace=be -F comm,ip,dso |
		awk -v old="($(realpath "$workload_perf"))" -v new="($program)" '
		/trace error/ { print }
		$3 == old && $1 == "before" { print $1, "old" }
		$3 == old && $1 == "true" || $3 == new { print $1, $3 == new ? "new" : "old" }' |
		uniq
}

for line in cs_etm//u "cs_etm//u --per-thread"; do
	read -ra options <<<"$line"
	record "$line" -e "${options[@]}" -- exec true
	expect_from steps "COMM STEP" <<<"before first"
	expect_from runners <<-END
		before old
		true new
	END
done
