#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: metadata and trace IDs

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# two_cpus TITLE FILE_OPTIONS UNIT_2 UNIT_5 [RECORDS]: each CPU runs an instruction of its own.
two_cpus()
{
	scenario "$1" <<-END
		file $2
		unit 2 $3
		unit 5 $4
		$(app)
		${5:-}
		trace 2 start main+14 E
		8 100 aux cpu=2
		trace 5 start leaf+4 E
		9 100 aux cpu=5
	END
}

expect_both()
{
	expect --itrace=i1i -F cpu,ip <<-END
		[002] 1014
		[005] 101c
	END
}

hw_ids()
{
	echo "3 100 hw-id cpu=2 $*"
	echo "4 100 hw-id cpu=5 $*"
}

for version in 0 1 2; do
	two_cpus "version $version" "version=$version" etm4 etm4
	expect_both
done
expect --itrace=i1i -F cpu,ip -C 5 <<<"[005] 101c"

two_cpus "version 3" version=3 etm4 etm4
expect_refusal "[Vv]ersion" on_data script

two_cpus "ETMv4 beside ETE" "" etm4 ete
expect_both
two_cpus "more parameters than are known" "" "ete extra-params=3" "etm4 extra-params=1"
expect_both
two_cpus "fewer parameters" version=1 "etm4 extra-params=-1" "ete extra-params=-1"
expect_both
two_cpus "only seven bits of an old ID count" "" "legacy-id=0xa0 id=0x20" ""
expect_both

two_cpus "HW_ID 0.0" "" id=1 id=2 "$(hw_ids minor=0)"
expect_both
two_cpus "HW_ID 0.0, raw" "" "raw id=1" "raw id=2" "$(hw_ids minor=0)"
expect_both
two_cpus "HW_ID 0.1, repeated" "" id=1 id=2 "$(hw_ids; hw_ids)"
expect_both
two_cpus "one ID on two sinks" "" "id=1 sink=7" "id=1 sink=8" "$(hw_ids)"
expect_both
two_cpus "a raw sink beside a formatted one" "" "id=1 raw" id=1 "$(hw_ids)"
expect_both

two_cpus "an ID that changes its CPU" "" id=1 id=2 "$(hw_ids; echo 5 100 hw-id cpu=5 id=1)"
expect_refusal "[Tt]race ID" on_data script
two_cpus "HW_ID 1.0" "" id=1 id=2 "$(hw_ids major=1 minor=0)"
expect_refusal "[Vv]ersion" on_data script

for minor in 0 1; do
	scenario "HW_ID 0.$minor, where one CPU drains the sink for both" <<-END
		unit 2 id=1 timestamps cid
		unit 5 id=2 timestamps cid
		$(app)
		$(hw_ids minor=$minor)
		trace 5 cid 100 start leaf+4 ts 200 E
		trace 2 cid 100 start main+14 ts 100 E
		300 100 aux cpu=2
	END
	expect_both
	expect --itrace=i1i -F cpu,ip -C 5 <<<"[005] 101c"
done
