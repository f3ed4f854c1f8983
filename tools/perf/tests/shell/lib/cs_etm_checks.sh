# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# The scratch directory, the checks and the verdict of every CoreSight shell test.

set -u -o pipefail

work=$(mktemp -d "${TMPDIR:-/tmp}/perf-cs-etm.XXXXXX") || exit 1
# shellcheck disable=SC2034 # for the libraries that source this one
data=$work/perf.data
checks=0 failures=0 title=${0##*/}

# A test passes only if it checked something, and nothing went wrong on the way.
finish()
{
	local status=$?

	rm -rf "$work"
	exit $((status || failures || !checks))
}
trap finish EXIT
trap 'exit 1' INT TERM

# The build ID cache is under HOME.
export PERF_CONFIG=$work/config HOME=$work PERF_PAGER=cat LC_ALL=C
: >"$PERF_CONFIG"

fail()
{
	echo "FAILED: $title: $*"
	failures=$((failures + 1))
}

# squeeze VARIABLE <LINES: sets it to the lines that have words, with one space between them. A
# process is dear on an emulated machine, so a check that passes starts none but its command.
squeeze()
{
	local -n squeezed=$1
	local words

	squeezed=
	while read -ra words || ((${#words[@]})); do
		((!${#words[@]})) || squeezed+=${squeezed:+$'\n'}${words[*]}
	done
}

# expect_from COMMAND... <LINES: the command succeeds and prints the lines, but for spacing.
expect_from()
{
	local expected found

	checks=$((checks + 1))
	squeeze expected
	if ! "$@" </dev/null >"$work/found" 2>"$work/stderr"; then
		fail "$* failed: $(<"$work/stderr")"
		return
	fi
	squeeze found <"$work/found"
	if [[ $found != "$expected" ]]; then
		fail "$*"
		diff -u <(echo "$expected") <(echo "$found") | sed -n 3,62p
	fi
}

with_engine()
{
	printf '[cs-etm]\ndecoder = %s\n' "$1" >"$work/$1.config"
	PERF_CONFIG=$work/$1.config "${@:2}"
}

# expect_message PATTERN: the last command printed this on standard error.
expect_message()
{
	local line

	checks=$((checks + 1))
	while IFS= read -r line || [[ $line ]]; do
		[[ ! $line =~ $1 ]] || return 0
	done <"$work/stderr"
	fail "no \"$1\" in: $(<"$work/stderr")"
}

expect_no_message()
{
	checks=$((checks + 1))
	[[ ! -s $work/stderr ]] || fail "unexpected message: $(<"$work/stderr")"
}

# expect_refusal PATTERN COMMAND...: it fails with this message, and not by a signal or a hang.
# perf's status for bad usage is 129.
expect_refusal()
{
	local status=0

	"${@:2}" </dev/null >/dev/null 2>"$work/stderr" || status=$?
	((status && (status < 124 || status > 192 || status == 129))) ||
		fail "${*:2} ended with status $status"
	expect_message "$1"
}
