#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: buffers, fragments and file formats

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

two_calls="tr strt jmp	0 => 1000
tr end call	1004 => 0
tr strt jmp	0 => 1010
tr end call	1010 => 0"

for sink in "" raw; do
	# The atoms that start the second fragment would decode only if it led on from the first.
	scenario "two ${sink:-formatted} fragments in a buffer" <<-END
		unit 0 $sink
		$(app)
		trace 0 start main E
		7 100 aux
		8 100 aux empty
		trace 0 EEE start main+10 E
		9 100 aux
	END
	expect_branches <<<"$two_calls"

	scenario "a ${sink:-formatted} snapshot" <<-END
		file snapshot
		unit 0 $sink
		$(app)
		trace 0 start main E
		8 100 aux
		copy
		trace 0 start main+10 E
		9 100 aux
	END
	expect_branches <<<"$two_calls"
done

scenario "a snapshot of a buffer that has wrapped" <<END
file snapshot
unit 0 raw
$(app)
trace 0 start main repeat 100 $(lap)
trace 0 start main E
9 100 aux
copy last=64
END
expect_one_call

# One AUX record for five frames. The barrier overwrites the third, which CPU 1 fills.
scenario "a barrier" <<END
unit 0
unit 1
$(app)
trace 0 start main E
8 100 aux unrecorded
trace 1 repeat 14 bytes 70
trace 0 EEE start main+10 E
9 100 aux barrier offset=0 size=80
END
expect_branches <<<"$two_calls"

scenario "an AUX record with no buffer" <<END
unit 0
$(app)
trace 0 start main E
8 100 aux
9 100 aux empty size=64
END
expect_one_call

for format in "" pipe compressed bare-index "per-thread untimed"; do
	scenario "file format: ${format:-plain}" <<-END
		file $format
		unit 0
		$(app)
		trace 0 start main E
		8 100 aux
		copy
		round
		trace 0 start main+10 E
		9 100 aux
	END
	expect_branches <<<"$two_calls"
done

scenario "a stopped ETR gives its old bytes again" <<END
unit 0 timestamps cid
unit 1 timestamps cid
$(app)
trace 0 cid 100 start main ts 5 E
9 100 aux
trace 0 cid 100 start main ts 5 E
19 100 aux cpu=1
END
expect --itrace=b -F flags,ip,addr <<END
tr strt jmp	0 => 1000
tr end call	1004 => 0
END
expect_message "1 +Lost trace data"

scenario "the same turn twice, with a clock that stands at zero" <<END
unit 0 timestamps cid
unit 1 timestamps cid
$(app)
trace 0 cid 100 start main ts 0 E
9 100 aux
trace 0 cid 100 start main ts 0 E
19 100 aux
END
expect --itrace=i1ieZ -F ip <<<$'1000\n1004\n1000\n1004'

# two_turns TITLE OPTIONS TURN [SECOND]: two threads run on CPU 0 while another holds the sink.
two_turns()
{
	scenario "$1" <<-END
		unit 0 $2
		unit 1 $2
		image /app 1000
		code ${code:-} main: nop  b main
		1 100 exec app
		2 100 mmap /app
		3 100/101 fork 100
		4 100/102 fork 100
		10 100/102 itrace-start cpu=1
		20 100 itrace-start
		trace 0 ${3/TIME/25}
		40 100/101 itrace-start
		trace 0 ${4:-${3/TIME/45}}
		90 100/102 aux cpu=1
	END
}

two_turns "a PID namespace gets no context IDs" "timestamps cid" "no-ids start main ts TIME E"
expect --itrace=i2ie -F tid,ip <<<$'100 1004\n101 1004'
code=.a32 two_turns "nor does PTM" ptm "bytes 000000000080 bytes 080010000020 bytes 80"
expect --itrace=i2ie -F tid,ip <<<$'100 1004\n101 1004'
two_turns "turns that cannot be told apart" "" "start main E" "E"
expect --itrace=i2i -F tid,ip </dev/null
expect_message "Unknown thread"

# The sync is no new turn's. If another thread may have held the sink, only the map shows that.
for sink in raw sink=1 "sink=1|4 200 itrace-start cpu=1"; do
	scenario "a turn that traced nothing, and then one with a periodic sync: $sink" <<-END
		file per-thread untimed
		unit 0 ${sink%|*}
		unit 1 ${sink%|*}
		$(app)
		image /lib 5000
		code far: nop  b far
		3 100 itrace-start
		$([[ $sink != *'|'* ]] || echo "${sink#*|}")
		4 100 itrace-start
		trace 0 start main EE to main+8 NE to far E  start far E
		5 100 mmap /lib
		9 100 aux
	END
	expect --itrace=be -F ip,addr <<-END
		0 => 1000
		1004 => 1018
		101c => 1008
		1010 => 5000
		5004 => 0
		0 => 5000
		5004 => 0
	END
done

scenario "the same, with a name that changes in between" <<END
file per-thread untimed
unit 0
unit 1
$(app)
3 100 itrace-start
4 100 comm renamed
5 100 itrace-start
trace 0 start main E  start leaf E
9 100 aux
END
expect --itrace=i2i -F comm,ip <<END
renamed 1004
renamed 101c
END
