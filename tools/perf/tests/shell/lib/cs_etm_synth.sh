# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the CoreSight tests that decode made-up recordings. Documentation/testing.md shows its use.

# A test that hangs fails, and so does a command that takes a minute of CPU time.
[[ ${PERF_TEST_CS_ETM_WATCHED:-} ]] || PERF_TEST_CS_ETM_WATCHED=1 exec timeout 600 bash "$0" "$@"
ulimit -t 60

if ! perf check feature -q libopencsd; then
	echo "[Skip] perf was built without CORESIGHT=1"
	exit 2
fi

# shellcheck source=../lib/cs_etm_checks.sh
. "${BASH_SOURCE[0]%/*}/cs_etm_checks.sh"

# OpenCSD as well would double the time, which is minutes on an emulated machine.
engines=(native ${PERF_TEST_CS_ETM_THOROUGH:+opencsd})

# scenario TITLE <SCENARIO: makes the recording that the next checks read.
scenario()
{
	title=$1
	rm -rf "$data" "$work/symfs"
	perf test -w cs_etm_synth "$work" - || fail "the scenario is not valid"
}

# on_data COMMAND ARG...: a perf command on the recording.
on_data()
{
	perf "$1" -i "$data" --symfs "$work/symfs" "${@:2}"
}

# expect ARG... <LINES: the same for perf script, with each engine.
expect()
{
	local lines engine

	squeeze lines
	for engine in "${engines[@]}"; do
		expect_from with_engine "$engine" on_data script "$@" <<<"$lines"
	done
}

expect_branches()
{
	expect --itrace=b -F flags,ip,addr
}

# The program of most tests, and the records that start it as process 100.
#
#	1000 main:  nop, 1004 bl leaf, 1008 nop, 100c b.ne main, 1010 blr, 1014 b main
#	1018 leaf:  nop, 101c ret
#	1020 sys:   nop, 1024 svc, 1028 nop, 102c ret
#	1030 stub:  br
app()
{
	cat <<-END
		image /app 1000
		code main: nop  bl leaf  nop  b.ne main  blr  b main
		code leaf: nop  ret
		code sys:  nop  svc  nop  ret
		code stub: br
		1 100 exec app
		2 100 mmap /app
	END
}

# The packets of one time round main's loop, which is six instructions.
lap()
{
	echo EE to main+8 E
}

# For a trace that is "start main E".
expect_one_call()
{
	expect_branches <<-END
		tr strt jmp	0 => 1000
		tr end call	1004 => 0
	END
}

# expect_native ARG... <LINES: perf script prints them, with our engine alone.
expect_native()
{
	expect_from on_data script "$@"
}

# expect_fast_and_slow ARG... <LINES: the same, and again with the fast paths off.
expect_fast_and_slow()
{
	local lines

	squeeze lines
	expect_native "$@" <<<"$lines"
	printf '[cs-etm]\ncache = 0\nsum = 0\nskip = 0\nthreads = 0\n' >"$work/slow.config"
	PERF_CONFIG=$work/slow.config expect_native "$@" <<<"$lines"
}

# expect_everywhere ITRACE ARG... <LINES: the same, and again from what perf inject makes.
expect_everywhere()
{
	local lines

	squeeze lines
	expect_fast_and_slow --itrace="$1" "${@:2}" <<<"$lines"
	on_data inject --itrace="$1" -o "$work/injected" || fail "perf inject --itrace=$1"
	data=$work/injected expect_native "${@:2}" <<<"$lines"
}
