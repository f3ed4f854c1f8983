#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: branch samples and their filters

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

scenario "each kind of branch" <<END
unit 0
$(app)
trace 0 start main EE to main+8 NE to stub E to leaf E to main+14 E
9 100 aux
END
expect_branches <<END
tr strt jmp	0 => 1000
call		1004 => 1018
return		101c => 1008
call		1010 => 1030
jmp		1030 => 1018
return		101c => 1014
tr end jmp	1014 => 0
END
expect_no_message
calls="tr strt jmp	0 => 1000
call		1004 => 1018
call		1010 => 1030
tr end jmp	1014 => 0"
expect --itrace=c -F flags,ip,addr <<<"$calls"
expect -F flags,ip,addr <<<"$calls"
expect --itrace=r -F flags,ip,addr <<END
tr strt jmp	0 => 1000
return		101c => 1008
return		101c => 1014
tr end jmp	1014 => 0
END

scenario "fields of a sample" <<END
unit 3
$(app)
trace 3 start main+8 EE
9 100 aux
END
expect --itrace=b -F comm,pid,tid,cpu,period,event,ip,sym,symoff,dso <<END
app 100/100 [003] 1 branches: 0 [unknown] ([unknown])
app 100/100 [003] 1 branches: 100c main+0xc (/app)
app 100/100 [003] 1 branches: 1004 main+0x4 (/app)
END
expect --itrace=c -F ip,insn,insnlen <<END
0 ilen: 0
1004 ilen: 4 insn: 05 00 00 94
END

scenario "a gap, and the end of a fragment" <<END
unit 0
$(app)
trace 0 start main+8 EE  on main+8 N
8 100 aux
trace 0 start leaf E
9 100 aux
END
expect_branches <<END
tr strt jmp		0 => 1008
jcc			100c => 1000
tr end call		1004 => 0
tr strt jmp		0 => 1008
tr end jcc/not_taken/	100c => 0
tr strt jmp		0 => 1018
tr end return		101c => 0
END

scenario "a call to code that cannot be read" <<END
unit 0
$(app)
trace 0 start main+10 E to 900000 NE to main+14 E
9 100 aux
END
expect_branches <<END
tr strt jmp	0 => 1010
call		1010 => 900000
tr end		900000 => 0
tr strt jmp	0 => 1014
tr end jmp	1014 => 0
END
expect_message "1 +Failed to get instruction"
