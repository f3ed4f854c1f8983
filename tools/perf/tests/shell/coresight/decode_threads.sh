#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: threads

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

threads="3 100/101 fork 100
4 100/101 comm worker"

# The trace is main+14, leaf+4 and stub, with a context packet before the last two.
switches()
{
	scenario "$1" <<-END
		unit 0 $2
		$(app)
		$threads
		trace 0 $3 start main+14 E $4 enter leaf+4 E no-ids enter stub E
		9 100 aux
	END
	expect --itrace=i1i -F comm,pid,tid,ip <<-END
		app	100/100	1014
		worker	100/101	101c
		worker	100/101	1030
	END
}

switches "context IDs" cid "cid 100" "cid 101"
switches "VMIDs" vmid "vmid 100" "vmid 101"
switches "a VMID wins over a context ID" "cid vmid" "vmid 100 cid 101" "vmid 101 cid 100"

scenario "with no IDs, the buffer names the thread" <<END
file per-thread untimed
unit 0
$(app)
$threads
trace 0 start main+14 E
8 100 aux
trace 0 start leaf+4 E
9 100/101 aux
END
expect --itrace=i1i -F comm,tid,ip <<END
app	100	1014
worker	101	101c
END

scenario "two processes with different code at one address" <<END
unit 0 cid
$(app)
image /other 1000
code other: nop*3  ret
3 200 exec other
4 200 mmap /other
trace 0 cid 100 start 1000 E  cid 200 on 1000 E  cid 100 on 1000 E
9 100 aux
END
expect --itrace=i2i -F tid,ip,sym,dso <<END
100 1004 main (/app)
200 1004 other (/other)
200 100c other (/other)
100 1004 main (/app)
END
