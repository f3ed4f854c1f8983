#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight command: info

# shellcheck source=../lib/cs_etm_command.sh
. "$(dirname "$0")/../lib/cs_etm_command.sh"

# table NAME COLUMNS ARG...: from the JSON.
table()
{
	coresight info --json "${@:3}" | python3 -IS -c 'import json, sys
for row in json.load(sys.stdin)[sys.argv[1]]:
    print(*(ascii(row[key]).strip("\x27") for key in sys.argv[2].split(",")))' "$1" "$2"
}

text()
{
	coresight info | sed -n "/^$1:/,/^\$/p"
}

two_processes
expect_from text threads <<END
threads:
pid	tid	instructions	first		last		comm
100	100	34		0.000001000	0.000002001	app
200	200	6		0.000005000	0.000006000	other
END
expect_from table summary verdict,gaps,instructions <<<"complete 0 40"
expect_from table cpus cpu,protocol,trace_id,sink,instructions,options <<END
0 ETE 1.3 16 0x1 34 timestamp,contextid
1 ETE 1.3 18 0x1 6 timestamp,contextid
END
expect_from table images instructions,file <<<$'38 /app\n2 /lib'
expect_from table threads tid,instructions --dsos lib <<<"100 2"
expect_from table threads tid,instructions --time 0.0000055, <<<"200 3"

# The sync, the trace info, the trace on, the address with its context, and an atom.
scenario "bytes, and a name that is no text" <<END
unit 0 raw
$(app)
3 100 comm $(printf 'a"b\\c\001\377\303\251')
trace 0 bytes 0000000000000000000000800100 bytes 04 bytes 85000800000000000030 bytes f7
9 100 aux
END
expect_from table sinks format,fragments,bytes <<<"raw 1 26"
expect_from table cpus bytes,instructions <<<"26 2"
expect_from table threads comm <<<'a"b\\c\x01\ufffd\xe9'

scenario "a missing file and a loss" <<END
unit 0
$(app)
3 100 mmap /gone at=5000 size=0x1000
trace 0 start main EE to main+8 NE to 5000 E
9 100 aux truncated
END
expect_from table summary verdict,gaps <<<"incomplete 2"
expect_from text gaps <<END
gaps:
count	cause				advice
1	Lost trace data			record with a larger AUX buffer (-m,SIZE)
1	Failed to get instruction	supply the code with perf archive, --symfs, --kcore or -k
END
expect_from text problems <<END
problems:
file	problem		advice
/gone	cannot be read	Use perf archive where it was recorded, or --symfs.
END
expect_from table problems file --dsos app <<</gone

title="bad input"
expect_refusal "--time needs a trace with timestamps" coresight info --time 1,2 -o out
on_data inject --itrace=b --strip -o stripped 2>/dev/null
expect_refusal "stripped has no CoreSight trace" perf coresight info -i stripped -o out
expect_refusal "No such file" perf coresight info -i nothing -o out
expect_refusal "Unknown command: nothing" perf coresight nothing
expect_no_output
