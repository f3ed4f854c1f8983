#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: calls through the PLT (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

# Where in an entry the calls land. With BTI or PAC, an entry is longer than without.
landings()
{
	on_data script --itrace=ce -F flags,ip,addr,sym,symoff | awk '
		/trace error/ { print }
		$1 == "call" && sub(/.*@plt/, "", $NF) { print $NF }' | sort -u
}

record "a program of the system's" -e cs_etm//u --per-thread -- exec bash /dev/null
expect_from landings <<<+0x0
