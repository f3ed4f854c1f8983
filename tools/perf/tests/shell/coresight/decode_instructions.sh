#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: instruction samples, branch stacks and call chains

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

scenario "two laps" <<END
unit 0
$(app)
trace 0 start main $(lap) $(lap)
9 100 aux
END
expect --itrace=i1i -F flags,ip <<END
		1000
call		1004
		1018
return		101c
		1008
jcc		100c
		1000
call		1004
		1018
return		101c
		1008
jcc		100c
END
expect --itrace=i5i -F period,event,ip <<END
5 instructions: 1008
5 instructions: 101c
END
# A period of 0, which --insn-trace asks for, is every instruction.
expect --itrace=i0ns -F ip \
	<<<"$(for _ in 1 2; do printf '%s\n' 1000 1004 1018 101c 1008 100c; done)"
expect --itrace=i12il1 -F ip,brstack <<<"100c 0x101c/0x1008/P/-/-/0/RET/-"
expect --itrace=i4ic -F event,ip <<END
branches:	0
branches:	1004
instructions:	101c
instructions:	1004
branches:	1004
instructions:	100c
branches:	100c
END
expect --itrace=i6i -F ip,insn,insnlen <<END
100c ilen: 4 insn: a1 ff ff 54
100c ilen: 4 insn: a1 ff ff 54
END

scenario "the default period" <<END
unit 0
$(app)
trace 0 start main repeat 35000 $(lap)
9 100 aux
END
expect --itrace=i -F period,ip <<END
100000 101c
100000 1004
END

# The address, and then the source and target of each entry.
branch_stacks()
{
	on_data script -F ip,brstack "$@" | sed -E 's,(0x[0-9a-f]+/0x[0-9a-f]+)/[^ ]*,\1,g; s/0x//g'
}

scenario "branch stacks" <<END
unit 0
$(app)
trace 0 start main $(lap) E irq leaf+4
trace 0 on main EE to main+8 irq main+c
9 100 aux
END
# Newest first, empty after a gap, and with a last sample before one, so that no branch is missed.
expect_from branch_stacks --itrace=i7il2 <<END
1000 100c/1000 101c/1008
1018 1004/1018 100c/1000
1008 101c/1008 1004/1018
END

scenario "call chains" <<END
file user-only
unit 0
$(app)
trace 0 start main+10 E to sys svc sys+8  on sys+8 E to main+14 E
9 100 aux
END
expect --itrace=i1ig -F ip,sym <<END
1010 main

1020 sys
1014 main

1024 sys
1014 main

1028 sys
1014 main

102c sys
1014 main

1014 main
END

scenario "every branch marked as mispredicted" <<END
unit 0
$(app)
trace 0 start main $(lap) E
9 100 aux
END
perf config cs-etm.mispred-all=1
expect_native --itrace=i8il2 -F brstack \
	<<<"0x100c/0x1000/M/-/-/0/COND/- 0x101c/0x1008/M/-/-/0/RET/-"
