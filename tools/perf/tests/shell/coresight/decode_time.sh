#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: time

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# timed TITLE UNIT CLOCK: fifty instructions after a stamp of 1000, and ten after one of 1002.
timed()
{
	scenario "$1" <<-END
		unit 0 timestamps cid $2
		clock $3
		image /app 1000
		code main: nop*9  b main
		1 100 exec app
		2 100 mmap /app
		trace 0 cid 100 start main ts 1000 EE ts 2000 EEEEE ts 2002 E ts 3000
		900000 100 aux
	END
}

# expect_times ITRACE NANOSECONDS...: of the last instruction of each ten.
expect_times()
{
	expect --itrace="i10i$1" --ns -F time <<<"$(printf '0.%09d:\n' "${@:2}")"
}

timed "a nanosecond for ten instructions, up to the next stamp" "" ""
expect_times "" 1001 1002 2001 2002 2002 2002 2002 2003
expect_no_message

timed "the clock's conversion" "" "mult=6 shift=1 zero=500"
expect_times "" 3501 3502 6501 6502 6503 6504 6505 6507

# With 12 bits, 1000 is 1096 ticks after 4000.
timed "a short counter" "" "cycles=4000 mask=0xfff"
expect_times "" 5097 5098 6097 6098 6098 6098 6098 6099

timed "a clock that is not perf's" physical-time ""
expect_times T 1001 1002 2001 2002 2002 2002 2002 2003
expect --itrace=i80i -F ip <<<1024
expect_message "T to --itrace"

expect --itrace=i80iZ -F ip <<<1024
expect_refusal "do not have TIME attribute" on_data script --itrace=i80iZ -F time,ip

scenario "CPUs merge in the order of time" <<END
unit 0 timestamps cid raw
unit 1 timestamps cid raw
$(app)
3 100/101 fork 100
trace 0 cid 100 start main+14 ts 100 E ts 101  on main+14 ts 300 E ts 301
trace 1 cid 101 start main+14 ts 200 E ts 201  on main+14 ts 400 E ts 401
500 100/101 aux cpu=1
600 100 aux cpu=0
END
expect --itrace=i1i --ns -F tid,cpu,time <<END
100 [000] 0.000000100:
101 [001] 0.000000200:
100 [000] 0.000000300:
101 [001] 0.000000400:
END

scenario "a timestamp of zero" <<END
unit 0 timestamps cid
$(app)
trace 0 cid 100 start main ts 0 E ts 0
9 100 aux
END
expect_one_call
expect_message "Z to --itrace"

# stamped TITLE UNIT <LINES: a scenario with timestamps.
stamped()
{
	scenario "$1" <<-END
		unit 0 timestamps cid $2
		$(app)
		$(cat)
	END
}

# expect_dates NANOSECONDS...: of each branch sample.
expect_dates()
{
	expect --itrace=b --ns -F time <<<"$(printf '0.%09d:\n' "$@")"
}

stamped "a trace end keeps its own fragment's time" "" <<END
trace 0 cid 100 start main ts 100 E
200 100 aux
trace 0 start main ts 5000 E ts 5001
6000 100 aux
END
expect_dates 100 100 5000 5000

stamped "code after a gap takes the stamp that follows it" "" <<END
trace 0 cid 100 start sys ts 100 svc sys+8  on sys+8 E to main E ts 700 E overflow
trace 0 start main E ts 900
6000 100 aux
END
expect_dates 100 100 700 700 700 700 900 900

stamped "a stamp that goes back" "" <<END
trace 0 cid 100 start main ts 500 E ts 400 E to main+8 E ts 600 E
700 100 aux
trace 0 start main ts 300 E
800 100 aux
END
expect_dates 500 500 500 500 600 600 600

stamped "a fragment with no stamp lies between its neighbours" "" <<END
trace 0 cid 100 start main ts 100 E
200 100 aux
trace 0 start main E
300 100 aux
trace 0 start main ts 400 E
500 100 aux
END
expect_dates 100 100 200 200 400 400

stamped "without a virtual clock, the time is the last record's" physical-time <<END
100 100 itrace-start
trace 0 cid 100 start main ts 77000 E ts 77001
200 100 aux
300 100 itrace-start
trace 0 start main ts 88000 E ts 88001
400 100 aux
END
expect_dates 100 100 300 300

stamped "an error has the time of its gap" "" <<END
trace 0 cid 100 start main ts 100 E overflow start main ts 700 E
900 100 aux
END
expect --itrace=e <<END
instruction trace error type 1 time 0.000000100 cpu 0 pid 100 tid 100 ip 0 code 7: Overflow packet
END

scenario "with no clock of its own, code is not older than its map" <<END
unit 0 timestamps cid physical-time
image /app 1000
code main: nop  blr  b main
image /lib 2000
code far: nop  ret
1000 100 exec app
2000 100 mmap /app
3000 100 mmap /lib
trace 0 cid 100 start main ts 10 E to far ts 11 E to main+8 ts 12 E
9000 100 aux
END
expect_everywhere i1i -F ip,dso <<END
1000 (/app)
1004 (/app)
2000 (/lib)
2004 (/lib)
1008 (/app)
END
