#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: gaps and errors

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# Branches, with each error cut down to its code.
gaps()
{
	on_data script --itrace="be${1:-}" -F flags,ip,addr |
		sed -E 's/.*trace error.* code ([0-9]+):.*/error \1/'
}

# expect_gaps FLAGS ITEM...: an item is lines of branches, or an error's code.
expect_gaps()
{
	local engine

	for engine in ${only:-"${engines[@]}"}; do
		expect_from with_engine "$engine" gaps "$1" \
			< <(printf '%s\n' "${@:2}" | sed -E 's/^[0-9]+$/error &/')
	done
}

# The branches of "start main E", "start main+10 E" and "start leaf E".
first=$'tr strt jmp 0 => 1000\ntr end call 1004 => 0'
second=$'tr strt jmp 0 => 1010\ntr end call 1010 => 0'
third=$'tr strt jmp 0 => 1018\ntr end return 101c => 0'

# traced TITLE PACKETS...
traced()
{
	scenario "$1" <<-END
		unit 0 cid
		$(app)
		trace 0 cid 100 ${*:2}
		9 100 aux
	END
}

# flagged TITLE UNIT AUX [PACKETS]: three fragments. The second has these flags and first packets.
flagged()
{
	scenario "$1" <<-END
		unit 0 $2
		$(app)
		trace 0 start main E
		7 100 aux
		trace 0 ${4:-} start main+10 E
		8 100 aux $3
		trace 0 start leaf E
		9 100 aux
	END
}

flagged "fragments that lost nothing" "" ""
expect_gaps "" "$first" "$second" "$third"
expect_no_message

flagged "a full ETR lost the start" "" "truncated barrier" "start main repeat 200 $(lap)
	trace 0"
expect_gaps "" "$first" 8 "$second" "$third"
expect_gaps -o "$first" 8 "$second" "$third"
expect_gaps -l "$first" "$second" "$third"

for flags in truncated collision partial "truncated collision"; do
	flagged "a TRBE lost what came after: $flags" raw "$flags"
	expect_gaps "" "$first" "$second" 8 "$third"
done

for sink in "" raw; do
	scenario "a ${sink:-formatted} loss of size zero" <<-END
		unit 0 $sink
		$(app)
		trace 0 start main E
		7 100 aux
		8 100 aux empty truncated
		trace 0 start leaf E
		9 100 aux
	END
	expect_gaps "" "$first" 8 "$third"

	scenario "a ${sink:-formatted} loss of size zero at the end" <<-END
		unit 0 $sink
		$(app)
		trace 0 start main E
		7 100 aux
		8 100 aux empty truncated
	END
	expect_gaps "" "$first" 8

	scenario "a ${sink:-formatted} loss is all there is" <<-END
		unit 0 $sink
		$(app)
		8 100 aux empty truncated
	END
	expect_gaps "" 8
done

scenario "after a collision, trace begins in mid-stream" <<END
unit 0 raw
$(app)
trace 0 start main E
7 100 aux collision
trace 0 EE to main+8 E start leaf E
9 100 aux
END
expect_gaps "" "$first" 8 "$third"

scenario "a TRBE fills within a packet" <<END
unit 0 raw
$(app)
trace 0 start main+10 E to ffff800080000000
7 100 aux truncated lose-tail=3
trace 0 start leaf E
9 100 aux
END
expect_gaps "" "$second" 8 "$third"

scenario "an ETB keeps a part of a frame" <<END
unit 0 etm4
$(app)
trace 0 start main repeat 100 $(lap)
trace 0 start leaf E
9 100 aux truncated lose-head=4 barrier
END
expect_gaps "" 8 "$third"

scenario "an ETB's trace is not where its record says" <<END
unit 0 etm4
$(app)
trace 0 start leaf E
9 100 aux
END
read -r offset size < <(on_data script -D 2>/dev/null |
	sed -n 's/.*\(0x\S*\) .0x30.: PERF_RECORD_AUXTRACE size: \(\S*\).*/\1 \2/p')
dd if=/dev/zero of="$data" bs=1 seek=$((offset + 0x30)) count=$((size)) conv=notrunc status=none
expect_gaps "" 8

traced "trace begins in mid-stream" EE to main+8 E start leaf E
expect_gaps "" 4 "$third"
expect_gaps -l "$third"

traced "trace with no sync" EE to main+8 E
expect_gaps "" 4

scenario "a full ETR that two CPUs share" <<END
unit 0 cid
unit 1 cid
$(app)
3 100/101 fork 100
trace 1 cid 101 start leaf E
9 100 aux cpu=0 truncated
END
errors_by_cpu()
{
	on_data script --itrace=e "$@" | sed -E 's/.* (cpu [0-9-]+) .* (code [0-9]+):.*/\1 \2/'
}
expect_from errors_by_cpu -C 1 <<<"cpu 1 code 8"

traced "an overflow" start main E overflow start leaf E
expect_gaps "" "$first" 7 "$third"
expect_gaps -l "$first" 7 "$third"
expect_gaps -o "$first" "$third"
expect --itrace=e <<END
instruction trace error type 1 time 0 cpu 0 pid 100 tid 100 ip 0 code 7: Overflow packet
END

traced "two overflows" start main E overflow start leaf E overflow start main+10 E
expect_gaps "" "$first" 7 "$third" 7 "$second"

traced "an overflow hides an indirect target" start main+10 E overflow start leaf E
expect_gaps "" "$second" 7 "$third"

traced "a filter's gap is no error" start main E on leaf E
expect_gaps "" "$first" "$third"
expect_no_message

# The packets between the reserved header and the sync cannot be trusted.
traced "a bad packet" start main E bytes 08 on main+10 E start leaf E
expect_gaps "" "$first" 3 "$third"
expect_gaps -o-l "$first" 3 "$third"

scenario "a bad packet ends neither its CPU nor another" <<END
unit 0 cid timestamps raw
unit 1 cid timestamps raw
$(app)
3 100/101 fork 100
trace 0 cid 100 start main ts 100 E bytes 08
150 100 aux
trace 1 cid 101 start main+10 ts 200 E
250 100/101 aux cpu=1
trace 0 cid 100 start leaf ts 300 E
350 100 aux
END
# OpenCSD tells of a bad packet only when it reads the next, and here there is none.
only=native expect_gaps "" "$first" 3 "$second" "$third"

# OpenCSD does not check the image.
traced "an unconditional branch is not taken" start main+8 EN start leaf E
only=native expect_gaps "" $'tr strt jmp 0 => 1008\njcc 100c => 1000\ntr end 1000 => 0' \
	6 "$third"

# mismatch TITLE PACKETS...
mismatch()
{
	traced "$@" start leaf E
	expect_from errors_by_cpu <<<"cpu 0 code 6"
}
mismatch "a return is not taken" start leaf N
mismatch "an indirect branch has no target" start main+10 EE
mismatch "an exception lies beyond a branch with no atom" start main irq main+8
mismatch "an exception lies before its block" start main+8 irq main
mismatch "a system call has no SVC" start leaf svc leaf+4

traced "a call to an unmapped address" start main+10 E to 900000 E to 900010 E to leaf E
expect_gaps "" $'tr strt jmp 0 => 1010\ncall 1010 => 900000\ntr end 900000 => 0' 5 "$third"
expect --itrace=e <<END
instruction trace error type 1 time 0 cpu 0 pid 100 tid 100 ip 0x900000 \
	code 5: Failed to get instruction
END

scenario "a missing file" <<END
unit 0 cid
$(app)
image /lib.so 8000
code lib: nop  ret
3 100 mmap /lib.so
trace 0 cid 100 start main E on lib E to leaf E
9 100 aux
END
for damage in "truncate -s 20" "truncate -s 0" rm; do
	$damage "$work/symfs/lib.so"
	expect --itrace=e <<-END
		instruction trace error type 1 time 0 cpu 0 pid 100 tid 100 ip 0x8000 \
			code 5: Failed to get instruction in lib.so
	END
	expect_gaps "" "$first" 5 "$third"
done

traced "an unknown thread" start main E cid 777 on main+10 E cid 100 on leaf E
expect_gaps "" "$first" 20 "$third"
expect --itrace=e <<END
instruction trace error type 1 time 0 cpu 0 pid -1 tid 777 ip 0x1010 code 20: Unknown thread 777
END

scenario "an unknown trace ID" <<END
unit 0 id=1
unit 1 id=2
$(app)
3 100 hw-id cpu=0
trace 0 start main E
trace 1 start leaf E
9 100 aux
END
expect_gaps "" "$first" 21

scenario "the closing message" <<END
unit 0 raw
$(app)
trace 0 start main E overflow start main E overflow start main E bytes 08 start main E
9 100 aux truncated
END
for command in script report; do
	on_data $command --itrace=b >/dev/null 2>"$work/stderr" || fail "$command failed"
	expect_message "--itrace=e shows where"
	expect_message " 1 +Lost trace data: .*-m"
	expect_message " 2 +Overflow packet"
	expect_message " 1 +Bad packet"
done
expect_gaps "" "$first" 7 "$first" 7 "$first" 3 "$first" 8
expect_message "4 instruction trace errors"
expect_gaps -o-l "$first" "$first" "$first" 3 "$first"
