#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: cycle counts

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# Of main's loop, the call is instruction 2, the return 4 and the branch back 6.
scenario "three counts" <<END
unit 0 cycles=4
$(app)
trace 0 start main E cycles 8 E to main+8 E cycles 16 EE to main+8 cycles 5 E
9 100 aux
END
expect --itrace=b -F ip,ipc <<END
0
1004 IPC: 0.25 (2/8)
101c
100c IPC: 0.25 (4/16)
1004
101c IPC: 0.80 (4/5)
100c
END
expect_fast_and_slow --itrace=i3i -F ip,ipc <<END
1018
100c IPC: 0.25 (6/24)
1018
100c
END
expect_fast_and_slow --itrace=i3iA -F ip,ipc <<END
1018 IPC: 0.25 (2/8)
100c IPC: 0.25 (4/16)
1018
100c IPC: 0.80 (4/5)
END
expect_everywhere y3i -F event,period,ip <<END
8 cycles: 1018
16 cycles: 100c
5 cycles: 100c
END
expect_from on_data report --stdio --quiet --itrace=y1i -F period,sym <<END
24 [.] main
5 [.] leaf
END

# The second count is of a branch that is not taken, so it goes to the BLR. No sample is near.
scenario "cycles in a branch stack" <<END
unit 0 cycles=4
$(app)
trace 0 start main E cycles 8 E to main+8 N cycles 7 E to leaf E to main+14 E E cycles 9 E
9 100 aux
END
expect_everywhere i14il8 -F ip,brstack <<END
101c $(printf '%s/- ' 0x1004/0x1018/P/-/-/9/CALL 0x1014/0x1000/P/-/-/0/UNCOND \
	0x101c/0x1014/P/-/-/0/RET 0x1010/0x1018/P/-/-/7/IND_CALL 0x101c/0x1008/P/-/-/0/RET \
	0x1004/0x1018/P/-/-/8/CALL)
END

scenario "a count that is unknown" <<END
unit 0 cycles=4
$(app)
trace 0 start main E bytes 0f E to main+8 E cycles 16
9 100 aux
END
expect_native --itrace=i6i -F ip,ipc <<<"100c IPC: 0.25 (4/16)"
