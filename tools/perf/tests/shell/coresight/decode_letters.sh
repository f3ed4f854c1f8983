#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: q, d, x, w, and letters that cannot be served

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# The file is not there to be read.
scenario "quick" <<END
unit 0
$(app)
3 100 mmap /app as=/missing
trace 0 start main EE to main+8 E sync enter main irq main+4 on main+4 EE to main+8
trace 0 sync enter main+8 E
9 100 aux
END
expect_everywhere qie -F ip <<<"$(printf '%s\n' 1000 1008 1000 1004 1008 1008)"
expect_native --itrace=qqie -F ip <<<$'1000\n1000\n1008'
expect_no_message
expect_native --itrace=qb -F flags,ip,addr <<END
tr strt jmp	0 => 1000
tr end hw int	1004 => 0
tr strt jmp	0 => 1004
tr end		1008 => 0
END

scenario "each sync has its own time" <<END
unit 0 timestamps cid
$(app)
trace 0 cid 100 start main ts 100 $(lap) ts 150
trace 0 sync enter main $(lap) ts 200 EE to main+8 ts 250
trace 0 sync enter main+8 ts 300 E
900 100 aux
END
expect_native --itrace=qqi --ns -F time,ip <<END
0.000000100: 1000
0.000000200: 1000
0.000000300: 1008
END

scenario "a transaction and a TRCIT" <<END
unit 0
image /app 1000
code main: tstart  nop  b next
code next: tstart  b main
1 100 exec app
2 100 mmap /app
trace 0 start main E tstart E tcommit E tstart tfail to next+4 E
9 100 aux
trace 0 start next+4 E instrument 0x1234
10 100 aux
END
expect_everywhere x -F ip <<<"$(printf '%s\n' 1000 1008 100c 100c)"
expect --itrace=x -F event,flags,ip <<END
transactions: (x) 1000
transactions: 1008
transactions: (x) 100c
transactions: tx abrt 100c
END
expect_everywhere w -F event,synth <<<"ptwrite: IP: 0 payload: 0x1234"

scenario "a log" <<END
unit 0 etm4
$(app)
trace 0 start main E overflow start leaf E
9 100 aux
END

# logged PATTERN ARG...: those lines of a log on standard output.
logged()
{
	on_data script "${@:2}" | sed -En "/$1/ { s/^ +[0-9a-f]+: //; s/: PERF_RECORD_.*//; p }"
}

# Records are delivered once a packet shows that code has run.
expect_from logged 'atoms|^ran|^error|^record' --itrace=d+o <<END
f7 atoms E
record at 1
record at 2
ran 1000-1004, 2 instructions, branch taken
error at 0: Overflow packet
f7 atoms E
ran 1018-101c, 2 instructions, branch taken
record at 9
END
expect_from logged '^ran|^record' --itrace=d+o+e-a <<<"ran 1000-1004, 2 instructions, branch taken"
(cd "$work" && on_data script --itrace=d >/dev/null 2>&1)
expect_from grep -c '^ran ' "$work/cs_etm.log" <<<2
ln -sf /dev/full "$work/cs_etm.log"
expect_refusal "Cannot write all of the log" env -C "$work" perf script -i "$data" --itrace=d

expect_native --itrace=cpoIfmtaMxwyAT -F ip <<<$'0\n1004\n0\n101c'
for letter in p o I f m t a M x w y A T; do
	expect_message "^ +$letter: "
done
