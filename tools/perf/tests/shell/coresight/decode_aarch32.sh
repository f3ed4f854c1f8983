#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: A32 and T32 code

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

program="image /app 1000
code .a32 arm:   nop  blr  b arm			# 1000 1004 1008
code .t32 thumb: nop  nop.w  nop  nop.w  ret	# 100c 100e 1012 1014 1018
1 100 exec app
2 100 mmap /app"

scenario "A32 calls T32" <<END
unit 0 etm4
$program
trace 0 aarch32 start arm E to thumb E to arm+8 E
9 100 aux
END
expect_branches <<END
tr strt jmp	0 => 1000
call		1004 => 100c
return		1018 => 1008
tr end jmp	1008 => 0
END
expect --itrace=i2i -F ip,insn,insnlen <<END
1004 ilen: 4 insn: 31 ff 2f e1
100e ilen: 4 insn: af f3 00 80
1014 ilen: 4 insn: af f3 00 80
1008 ilen: 4 insn: fc ff ff ea
END
expect --itrace=i5i -F ip,insn,insnlen <<<"1012 ilen: 2 insn: 00 bf"
expect --itrace=i1i -F ip,disasm <<END
1000 nop
1004 blx r1
100c nop
100e nop.w
1012 nop
1014 nop.w
1018 bx lr
1008 b #0x1000
END
expect --itrace=i8il -F ip,brstackinsn <<END
1008
arm+4:
0000000000001004 insn: 31 ff 2f e1 # PRED
thumb:
000000000000100c insn: 00 bf
000000000000100e insn: af f3 00 80
0000000000001012 insn: 00 bf
0000000000001014 insn: af f3 00 80
0000000000001018 insn: 70 47 # PRED
arm+8:
0000000000001008 insn: fc ff ff ea
END
