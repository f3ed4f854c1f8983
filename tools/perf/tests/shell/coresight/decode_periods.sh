#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: periods of time, skipped samples and --time

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# A tick is 2 ns, and a block is ten instructions, which is 1 ns. The blocks begin at:
# 1000 1001 1002, 1200 1201, 2000, 2998 2999 3000, 2000000.
scenario "periods of time" <<END
unit 0 timestamps cid
clock mult=2
image /app 1000
code main: nop*9  b main
1 100 exec app
2 100 mmap /app
trace 0 cid 100 start main ts 500 EEE ts 600 EE ts 1000 E ts 1499 EEE ts 1000000 E ts 1000005
9000000 100 aux
END
# The first instruction of each microsecond. The 80th is the one that takes the clock to 3000.
microseconds="1 1000
50 1000
29 1024
11 1000"
expect_everywhere i1us -F period,ip <<<"$microseconds"
expect_native --itrace=i500t -F period,ip <<<"$microseconds"
expect_native --itrace=i1ms -F period,ip <<<$'1 1000\n90 1000'
expect_native --itrace=i1000nss3 -F period,ip <<<"11 1000"
expect_native --itrace=i0nss98 -F ip <<<$'1020\n1024'
expect_from on_data report --stdio --quiet --itrace=i1uss1 -F sample,period,sym <<<"3 90 [.] main"
expect_native --itrace=i40nsZ -F period,ip <<<$'40 1024\n40 1024'
expect_message "i: without the kernel's clock"

# A sync each microsecond, and over 2 KB after each.
long_trace()
{
	for ((us = 1; us <= 40; us++)); do
		echo "trace 0 sync enter main ts ${us}000 $(lap) ts ${us}500"
		echo "trace 0 repeat 1000 $(lap)"
	done
}

# Which of the microseconds 1, 14, 20, 23 and 40 the log shows to have been decoded.
decoded()
{
	on_data script --itrace=d+o "$@" | sed -En 's/^timestamp (1|14|20|23|40)000$/\1/p'
}

logged_records()
{
	on_data script --itrace="$1" "${@:2}" | sed -En 's/^record at ([0-9]+):.*/\1/p'
}

for sink in raw sink=1; do
	scenario "a window, $sink" <<-END
		unit 0 timestamps cid $sink
		$(app)
		trace 0 cid 100 start main ts 900
		$(long_trace)
		50000 100 aux
	END
	# The nine instructions after a timestamp have its time.
	expect_fast_and_slow --itrace=be --time 0.000020001,0.000020500 -F ip,addr <<-END
		1004 => 1018
		101c => 1008
		100c => 1000
		1004 => 1018
	END
	expect_no_message
	expect_from decoded --time 0.000020001,0.000020500 <<<20
	expect_from logged_records d+o --time 0.000020001,0.000020500 </dev/null
	expect_from logged_records d+o+a --time 0.000020001,0.000020500 \
		<<<"$(printf '%s\n' 1 2 50000)"
done
expect_native --itrace=bs3 --time 0.000020001,0.000020500 -F ip <<<1004
expect_native --itrace=b --time "0.000005500,0.000005500 0.000030500,0.000030500" \
	--ns -F time,ip <<END
0.000005500: 1004
0.000005500: 101c
0.000005500: 100c
0.000005500: 1004
0.000030500: 1004
0.000030500: 101c
0.000030500: 100c
0.000030500: 1004
END

scenario "losses before and after a window" <<END
unit 0 timestamps cid raw
$(app)
trace 0 cid 100 start main ts 100 E
200 100 aux truncated
trace 0 start main ts 300 E
400 100 aux
trace 0 start main ts 500 E
600 100 aux truncated
END
expect_native --itrace=be --time 0.000000250,0.000000350 -F ip <<<$'0\n1004'

scenario "records with a clock of their own" <<END
file clockid
unit 0 timestamps cid
$(app)
100 100 itrace-start
trace 0 cid 100 start main ts 77000 E ts 77001
200 100 aux
END
expect_native --itrace=b --time 0.000000050,0.000000150 --ns -F time,ip <<END
0.000000100: 0
0.000000100: 1004
END
expect_message "made with --clockid"
