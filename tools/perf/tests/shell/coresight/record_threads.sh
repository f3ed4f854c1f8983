#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: threads (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

tally()
{
	steps "COMM TID" | sort | uniq -c | awk '{ print $1, $2, seen[$3]++ ? "again" : "once" }' |
		sort -n
}

# The instructions in each thread's steps, as a share of those in all. Latency may come between.
shares()
{
	on_data report --itrace=i1i --stdio --quiet --no-children --symbols step_left \
		--percentage relative --sort comm | awk 'NF { print $1, $NF }'
}

# Each thread is named after the number of its steps, and they run at once.
home=$(IFS=,; echo "${cpus[*]}")
record "four threads" -e cs_etm//u -- threads 100 200 300 400
expect_from tally <<END
100 100 once
200 200 once
300 300 once
400 400 once
END
expect_from shares <<END
40.00% 400
30.00% 300
20.00% 200
10.00% 100
END
