#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: perf archive and the vDSO (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

# Under --symfs, perf reads nothing of this machine's: not even its vDSO.
elsewhere=$work/elsewhere
mkdir -p "$elsewhere/.debug"

use_cache()
{
	printf '[buildid]\ndir = %s\n' "$1" >"$PERF_CONFIG"
}

# files ARG...: which of these the branches are in, and any errors.
files()
{
	perf script --itrace=be -F ip,dso "$@" | grep -oE 'my-date|libc\.|\[vdso\]|trace error' |
		sort -u
}

expect_whole()
{
	expect_from "$@" <<-END
		[vdso]
		libc.
		my-date
	END
}

record_date()
{
	perf record -q --no-bpf-event -e cs_etm//u --per-thread -o "$1" -- \
		sh -c "exec '$work/my-date' >/dev/null"
}

from_pipe()
{
	files -i - --symfs "$elsewhere" <"$work/piped"
}

cp "$(command -v date)" "$work/my-date"

title="a default recording"
use_cache "$work/cache"
record_date "$data" || fail "perf record failed"
perf archive "$data" >"$work/output" 2>&1 || fail "perf archive failed: $(<"$work/output")"
tar -xf "$data.tar.bz2" -C "$elsewhere/.debug" || fail "the archive does not unpack"
expect_whole files -i "$data" --symfs "$elsewhere"

title="perf inject"
on_data inject --itrace=be --symfs "$elsewhere" -o "$work/injected" 2>"$work/stderr"
expect_whole files -i "$work/injected" --symfs "$elsewhere"

title="on the same machine, with an empty cache"
use_cache "$work/empty"
expect_whole files -i "$data"

# shellcheck disable=SC2034 # for fail
title="a pipe"
rm -r "$elsewhere/.debug/[vdso]"
use_cache "$elsewhere/.debug"
record_date - >"$work/piped" || fail "perf record failed"
expect_whole from_pipe
