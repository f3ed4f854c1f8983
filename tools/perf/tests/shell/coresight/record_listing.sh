#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: listings of instructions and calls (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_nest.sh
. "$(dirname "$0")/../lib/cs_etm_nest.sh"

# shown SED ARG...: what the sed script prints of perf script's output, with each run of equal
# lines counted.
shown()
{
	on_data script "${@:2}" | sed -En "$1" | uniq -c
}

# tally SED ARG...: the same for all equal lines.
tally()
{
	on_data script "${@:2}" | sed -En "$1" | sort | uniq -c
}

build_nest 20 0 0
record_nest "twenty laps" -e cs_etm//u

expect_from tally 's/.* ((inner|outer)\S+) .* insn:/\1/p' --insn-trace=raw <<END
20 inner+0x0 d6 06 00 91
20 inner+0x4 c0 03 5f d6
20 outer+0x0 f4 03 1e aa
20 outer+0x4 fd ff ff 97
20 outer+0x8 fe 03 14 aa
20 outer+0xc c0 03 5f d6
END
if perf check feature -q libcapstone; then
	expect_from tally 's/.* (inner\S+) \S+\s+(\w+).*/\1 \2/p' --insn-trace=disasm <<-END
		20 inner+0x0 add
		20 inner+0x4 ret
	END
fi

# All but the last four of 8 + 20 * 13 + 3 instructions are skipped.
expect_from shown 's/^ +(nest.s)/\1/p; /^\|/p' --itrace=i0nss267 -F ip,srcline,srccode <<END
1 nest.s:22
1 |22 b.lo 1b
1 nest.s:23
1 |23 mov x0, #0
1 nest.s:24
1 |24 mov x8, #93
1 nest.s:25
1 |25 svc #0
END

# The end of a trace has no callee, and its start no DSO. A dot is a level of indentation.
callees='/nest *\)\s+[a-z]/ { s/.*\)\t//; s/ +$//; s/    /./gp }'
expect_from shown "$callees" --call-trace < <(repeat 20 "1 .outer" "1 ..inner")
expect_from shown "$callees" --call-trace --graph-function inner <<<"20 ..inner"
expect_from shown 's/    /./g; s/.* (call|return)[ .]+\(.*\)\t(\.+[a-z]+).*/\1 \2/p' \
	--call-ret-trace --graph-function outer \
	< <(repeat 20 "1 call .outer" "1 call ..inner" "1 return ..inner" "1 return .outer")
expect_from shown 's/^ +return +([a-z]+) .*/\1/p' --itrace=cr -F flags,callindent,ip \
	< <(repeat 20 "1 inner" "1 outer")

# Every taken branch, and two of the instructions that lie between them.
stack_code()
{
	on_data script --itrace=i1il2 -F ip,brstackinsn | sed -En '/mismatch|<bad>/p
		s/.*insn: (.. .. .. ..) .*PRED.*/branch \1/p; t
		s/.*insn: (d6 06 00 91|fe 03 14 aa) *$/between \1/p' | sort -u
}
expect_from stack_code <<END
between d6 06 00 91
between fe 03 14 aa
branch 43 ff ff 54
branch c0 03 5f d6
branch f4 ff ff 97
branch fd ff ff 97
END

# Without the return stack, the target of each return is in the trace. An interrupt adds others.
quick=$(on_data script --itrace=iq -F ip,sym,symoff)
expect_that "q has the returns" "$(grep -c 'outer+0x8$' <<<"$quick") >= 20"
expect_that "q has not all else" "$(wc -l <<<"$quick") < 20 * 6"
syncs=$(on_data script --itrace=iqq -F ip | wc -l)
expect_that "qq has the syncs" "$syncs > 0 && $syncs <= $(count_packets I_ASYNC)"

logged()
{
	on_data script --itrace=bd+o -F ip | awk '$1 == "ran" { sum += $3 } END { print sum }'
}
expect_from logged <<<$((8 + 20 * 13 + 3))
