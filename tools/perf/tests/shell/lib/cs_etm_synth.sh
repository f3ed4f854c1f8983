# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the CoreSight tests that decode made-up recordings. Documentation/testing.md shows its use.

set -u -o pipefail

work=$(mktemp -d "${TMPDIR:-/tmp}/perf-cs-etm.XXXXXX") || exit 1
data=$work/perf.data
checks=0 failures=0 title=

# A test passes only if it checked something, and nothing went wrong on the way.
finish()
{
	local status=$?

	rm -rf "$work"
	exit $((status || failures || !checks))
}
trap finish EXIT
trap 'exit 1' INT TERM

export PERF_CONFIG=$work/config PERF_BUILDID_DIR=$work/build-ids PERF_PAGER=cat LC_ALL=C
touch "$PERF_CONFIG"

fail()
{
	echo "FAILED: $title: $*"
	failures=$((failures + 1))
}

# scenario TITLE <SCENARIO: makes the recording that the next checks read.
scenario()
{
	title=$1
	rm -rf "$data" "$work/symfs"
	perf test -w cs_etm_synth "$work" - || fail "the scenario is not valid"
}

# on_data COMMAND ARG...: a perf command on the recording. One that hangs fails.
on_data()
{
	timeout 60 perf "$1" -i "$data" --symfs "$work/symfs" "${@:2}"
}

squeeze()
{
	awk 'NF { $1 = $1; print }'
}

# expect_from COMMAND... <LINES: the command succeeds and prints the lines, but for spacing.
expect_from()
{
	checks=$((checks + 1))
	squeeze >"$work/expected"
	if ! "$@" </dev/null 2>"$work/stderr" | squeeze >"$work/found"; then
		fail "$* failed: $(<"$work/stderr")"
	elif ! diff -u "$work/expected" "$work/found" >"$work/diff"; then
		fail "$*"
		tail -n +3 "$work/diff" | head -n 60
	fi
}

# expect ARG... <LINES: the same for perf script, with each engine.
expect()
{
	local lines engine

	lines=$(cat)
	for engine in native opencsd; do
		expect_from with_engine "$engine" on_data script "$@" <<<"$lines"
	done
}

with_engine()
{
	printf '[cs-etm]\ndecoder = %s\n' "$1" >"$work/$1.config"
	PERF_CONFIG=$work/$1.config "${@:2}"
}

expect_branches()
{
	expect --itrace=b -F flags,ip,addr
}

# expect_message PATTERN: the last command printed this on standard error.
expect_message()
{
	checks=$((checks + 1))
	grep -Eq -- "$1" "$work/stderr" || fail "no \"$1\" in: $(<"$work/stderr")"
}

expect_no_message()
{
	checks=$((checks + 1))
	[[ ! -s $work/stderr ]] || fail "unexpected message: $(<"$work/stderr")"
}

# expect_refusal PATTERN COMMAND...: it fails with this message, and not by a signal or a hang.
expect_refusal()
{
	local status=0

	"${@:2}" </dev/null >/dev/null 2>"$work/stderr" || status=$?
	((status && (status < 124 || status > 192))) || fail "${*:2} ended with status $status"
	expect_message "$1"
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
