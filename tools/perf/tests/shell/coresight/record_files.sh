#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: through a pipe, and compressed (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

piped()
{
	record_to - -e cs_etm//u -- calls 1000 | data=- "$@"
}

expect_laps 1000 piped

record "-z" -e cs_etm//u -z -- calls 1000
expect_that "records are compressed" "$(on_data report --stats | grep -c COMPRESSED) > 0"
expect_laps 1000
