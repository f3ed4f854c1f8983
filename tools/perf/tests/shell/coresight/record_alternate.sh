#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: two processes that alternate on one CPU (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

turns=50

# Whose step each sample is in. A step may be sampled twice, but never between the other's.
owners()
{
	on_data script --itrace="$1e" -F comm,ip,sym | awk '
		/trace error/ { print }
		$3 ~ /^step_/ { print $1, $3 }' | uniq
}

record "untimed" -e cs_etm/timestamp=0/u -C "${cpus[0]}" -- alternate $turns
for itrace in i4i b; do
	expect_from owners $itrace < <(repeat $turns "left step_left" "right step_right")
done
