#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: perf report, perf inject and the dump

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

report()
{
	on_data report --stdio --quiet "$@"
}

# inject OPTIONS SCRIPT_ARG...: what perf script makes of the file that perf inject writes.
inject()
{
	local options

	read -ra options <<<"$1"
	on_data inject -o "$work/injected" "${options[@]}" &&
		perf script -i "$work/injected" --symfs "$work/symfs" "${@:2}"
}

# The kinds of record that are left in the injected file and have to do with trace.
trace_records()
{
	perf report -i "$work/injected" --stats --no-itrace |
		awk '$1 ~ /^AUX/ { print $1 }' | sort -u
}

scenario "ten laps" <<END
unit 0 timestamps cid
$(app)
trace 0 cid 100 start main ts 100 repeat 10 $(lap)
900 100 aux
END

expect_from report --itrace=i1i -F overhead,sample,period,sym <<END
66.67% 40 40 [.] main
33.33% 20 20 [.] leaf
END
expect_from report --itrace=i6i -F sample,period,comm,dso <<<"10 60 app app"

for itrace in b cr i7i i7il4 i7ig; do
	fields=hw:comm,tid,cpu,time,period,ip,sym
	[[ $itrace == i* ]] || fields+=,addr
	[[ $itrace != *l* ]] || fields+=,brstack
	on_data script --itrace="$itrace" --ns -F "$fields" >"$work/direct"
	[[ -s $work/direct ]] || fail "no samples with --itrace=$itrace"
	expect_from inject "--itrace=$itrace" --ns -F "$fields" <"$work/direct"
done

on_data script --itrace=i7il4 -F ip,brstack >"$work/direct"
expect_from inject "--itrace=i7il4 --strip" -F ip,brstack <"$work/direct"
expect_from trace_records </dev/null

dump()
{
	on_data script -D | grep -Eo "$1"
}

expect_from dump '(Header version|CPU|TRCCONFIGR)[[:space:]]+[0-9a-f]+$' <<END
Header version 2
CPU 0
TRCCONFIGR 840
END

for sink in "" raw; do
	scenario "the dump of ${sink:-formatted} trace" <<-END
		unit 0 $sink
		$(app)
		trace 0 start main E
		9 100 aux
	END
	expect_from dump 'ID:10;[[:space:]]+I_[A-Z0-9_]+' <<-END
		ID:10; I_ASYNC
		ID:10; I_TRACE_INFO
		ID:10; I_TRACE_ON
		ID:10; I_ADDR_CTXT_L_32IS0
		ID:10; I_ATOM_F1
	END
done
expect_from dump 'Idx:[0-9]+' <<<"$(printf 'Idx:%s\n' 0 12 15 16 22)"
