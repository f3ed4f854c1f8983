#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: perf script's views of instructions and calls

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

scenario "one lap" <<END
unit 0
$(app)
trace 0 start main $(lap)
9 100 aux
END
expect_fast_and_slow --insn-trace=raw -F ip,insn <<END
1000 insn: 1f 20 03 d5
1004 insn: 05 00 00 94
1018 insn: 1f 20 03 d5
101c insn: c0 03 5f d6
1008 insn: 1f 20 03 d5
100c insn: a1 ff ff 54
END

mnemonics()
{
	on_data script --insn-trace=disasm | sed -E 's/.*\/app\)\s+(\S+).*/\1/'
}

if perf check feature -q libcapstone; then
	expect_from mnemonics <<<"$(printf '%s\n' nop bl nop ret nop b.ne)"
fi

scenario "calls within calls" <<END
unit 0
image /app 1000
code main:  bl outer  bl inner  b main
code outer: bl inner  ret
code inner: nop  ret
1 100 exec app
2 100 mmap /app
trace 0 start main EEE to outer+4 E to main+4 EE to main+8 E
9 100 aux
END

# indented ARG...: each line's function, after a dot for each level of depth.
indented()
{
	on_data script "$@" | sed -E 's/.*\)[[:space:]]//; s/ +$//; s/    /./g'
}

expect_from indented --call-trace <<<"$(printf '%s\n' main .outer ..inner .inner main)"
expect_no_message
expect_from indented --call-ret-trace \
	<<<"$(printf '%s\n' main .outer ..inner ..inner .outer .inner .inner main)"
expect_from indented --call-trace --graph-function outer <<<$'.outer\n..inner'

between_calls="0000000000001018 insn: c0 03 5f d6 # PRED
outer+4:
0000000000001010 insn: c0 03 5f d6 # PRED
main+4:
0000000000001004 insn: 04 00 00 94 # PRED
inner:
0000000000001014 insn: 1f 20 03 d5"

# The seventh instruction is inner's first, in its second call. The last two are left over.
expect_fast_and_slow --itrace=i7il4 -F ip,brstackinsn <<END
1014
outer:
000000000000100c insn: 02 00 00 94 # PRED
inner:
0000000000001014 insn: 1f 20 03 d5
$between_calls
1008
inner+4:
$between_calls
0000000000001018 insn: c0 03 5f d6 # PRED
main+8:
0000000000001008 insn: fe ff ff 17
END
