# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of perf coresight, on made-up recordings.

# shellcheck source=../lib/cs_etm_synth.sh
. "${BASH_SOURCE[0]%/*}/cs_etm_synth.sh"

cd "$work" || exit

# coresight COMMAND ARG...: on the recording.
coresight()
{
	perf coresight "$1" -i "$data" --symfs "$work/symfs" "${@:2}"
}

# Two processes run the same program on two CPUs. The first makes two laps from 1 us on, a system
# call and a call into a library. The second makes one lap at 5 us, and is interrupted in leaf.
two_processes()
{
	scenario "two processes" <<-END
		file user-only
		unit 0 timestamps cid
		unit 1 timestamps cid
		$(app)
		image /lib 5000
		code far: nop  ret
		3 100 mmap /lib
		4 200 exec other
		5 200 mmap /app
		6 100 hw-id
		7 200 hw-id cpu=1
		trace 0 cid 100 start main ts 1000 $(lap) $(lap) EE to main+8 NE to sys svc sys+8
		trace 0 on sys+8 ts 2000 E to main+14 EEE to main+8 NE to far E to main+14 E
		trace 1 cid 200 start main ts 5000 E irq leaf+4 on leaf+4 ts 6000 E to main+8 E
		9000 100 aux
	END
}

# The tests call their outputs out*, so this also finds a temporary file that was left behind.
expect_no_output()
{
	expect_from find . -maxdepth 1 -name 'out*' </dev/null
}
