#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: the fast paths change no output

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

threads=16

# output CONFIG COMMAND ARG...: what a perf command writes, with that in the cs-etm section.
output()
{
	printf '[cs-etm]\n%b\n' "$1" >"$PERF_CONFIG"
	if [[ $2 == inject ]]; then
		on_data "${@:2}" -o "$work/injected" && cat "$work/injected"
	elif [[ $2 == coresight ]]; then
		perf "${@:2}" -i "$data" --symfs "$work/symfs"
	else
		on_data "${@:2}" | sed "/^# (Tip/d"
	fi 2>"$work/stderr"
}

# same COMMAND ARG...: it writes something, and the same with the fast paths off.
same()
{
	checks=$((checks + 1))
	if ! output "threads = $threads" "$@" >"$work/fast" ||
	   ! output 'cache = 0\nsum = 0\nskip = 0\nthreads = 0' "$@" >"$work/slow"; then
		fail "$* failed: $(<"$work/stderr")"
	elif ! grep -aq '^[^#]' "$work/slow"; then
		fail "$* wrote nothing"
	elif ! cmp -s "$work/slow" "$work/fast"; then
		fail "$*"
		diff "$work/slow" "$work/fast" | head -n 10
	fi
}

# Two processes with different code at the same addresses. One changes its name and then its code,
# and the seconds gain a digit on the way.
scenario "a world that changes" <<END
unit 0 timestamps cid
unit 1 timestamps cid
$(app)
image /other 1000
code start: nop  nop  bl inner  b start
code inner: nop  ret
3 200 exec other
4 200 mmap /other
5 100/101 fork 100
6 100 switch-in
7 200 switch-in cpu=1
trace 0 cid 100 start main ts 99999999990000 repeat 90 $(lap)
trace 0 ts 99999999999990 repeat 90 $(lap)
trace 1 cid 200 start start ts 99999999999000 repeat 70 EE to start+c E
100000000000500 200 switch-out cpu=1
100000000001000 100 comm renamed
trace 0 ts 100000000002000 repeat 50 $(lap)
trace 1 cid 101 start main ts 100000000002001 repeat 30 $(lap)
100000000003000 100 mmap /other
trace 0 start start ts 100000000004000 repeat 40 EE to start+c E
100000000009000 100 aux
100000000009001 101 aux cpu=1
END

for fields in +flags +addr,+srcline,+insn,+insnlen +misc,+pid,+dsoff -time,-comm +callindent; do
	same script --itrace=bi3i -F "$fields"
done
for option in --ns --reltime --deltatime --call-ret-trace --show-mmap-events --comms=renamed \
	      --tid=101 --pid=200 --dsos=other --symbols=leaf --cpu=1 "--time=100000.000002,"; do
	same script --itrace=b "$option"
done
for fields in brstack brstack,dso brstacksym,dso,dsoff brstackoff; do
	same script --itrace=i50il8 -F "ip,$fields"
done
for option in --fields=+flags,+insn --ns --deltatime --symbols=leaf --itrace=i1is7 --itrace=i1ig; do
	same script --itrace=bi1i "$option"
done
same script --itrace=i5ig
same script --itrace=i5ig -F +insn,+srcline --symbols=leaf
same script --itrace=i5ig2 --max-stack=1

for itrace in i1i bi7i i50i; do
	same report --stdio -n --itrace="$itrace"
	same report --stdio -n --itrace="$itrace" --sort pid,cpu,parallelism,dso,symoff
done
for option in --latency --hierarchy --show-cpu-utilization --sort=time,sym --comms=renamed \
	      --tid=101 --dsos=other --symbols=leaf --cpu=1 "--time=100000.000002,"; do
	same report --stdio -n --itrace=bi1i "$option"
done
same report --stdio -n --itrace=bi2ig
same report --stdio -n --itrace=i2ig --no-children -g folded,0,count
same report --stdio -n --itrace=i9il8
same report --stdio -n --itrace=i9il8 --dsos=other
same report --stdio -n --itrace=i9il8 --branch-history
same annotate --stdio -n --itrace=i1i

same inject --itrace=b
same inject --itrace=i50il8 --strip

# stamped_laps FIRST STEP: a timestamp after every atom, as timestamp=1 asks of a trace unit.
stamped_laps()
{
	for ((time = $1; time < $1 + 120 * $2; time += 3 * $2)); do
		echo -n " ts $time E ts $((time + $2)) E to main+8 ts $((time + $2 + 1)) E"
	done
}

for clock in "" physical-time; do
	scenario "two CPUs at once, with many timestamps $clock" <<-END
		unit 0 timestamps cid $clock
		unit 1 timestamps cid $clock
		$(app)
		5 100/101 fork 100
		trace 0 cid 100 start main $(stamped_laps 1000 3) ts 1300 $(stamped_laps 1200 1)
		trace 1 cid 101 start main $(stamped_laps 1001 2)
		1100 100 comm renamed
		1150 100/101 switch-in cpu=1
		2000 100 aux
	END
	same script --itrace=bi2i --ns
	same script --itrace=i17il4 --ns -F comm,cpu,time,ip,brstack
	same report --stdio -n --itrace=bi1i --sort pid,parallelism,sym
done

# Stretches of such timestamps become shortcuts. Some are too long for one, some end in an
# interrupt, and time may jump, stand still or go back.
uneven_laps()
{
	local time=$1 lap atom

	RANDOM=$1
	for ((lap = 0; lap < 500; lap++)); do
		((lap % 20)) || echo -ne "\ntrace $2"
		for atom in "E" "E to main+8" "E"; do
			((time += RANDOM % 97 ? RANDOM % 4 : RANDOM % 20000 - 10))
			((RANDOM % 11)) && echo -n " ts $time"
			echo -n " $atom"
		done
		((RANDOM % 150)) || echo -n " irq main on main"
		((RANDOM % 9)) && continue
		echo -n " E E to main+8 N E to spin"
		for ((atom = RANDOM % 30; atom; atom--)); do
			echo -n " ts $((++time)) E"
		done
		echo -n " N E to main+14 E"
	done
}

scenario "shortcuts" <<END
unit 0 timestamps cid
unit 1 timestamps cid
$(app)
image /lib 2000
code spin: nop  nop  b.ne spin  ret
3 100 mmap /lib
5 100/101 fork 100
trace 0 cid 100 start main ts 1000 $(uneven_laps 1000 0)
trace 1 cid 101 start main ts 2000 $(uneven_laps 2000 1)
50000 100 comm renamed
100000 100/101 comm again
9000000 100 aux
END
expect_native --itrace=e </dev/null
for period in 211i 1000i 3000ns; do
	same script --itrace="i${period}l8" --ns -F comm,cpu,time,ip,brstack
done
same script --itrace=i223ig --ns
same script --call-ret-trace --ns
same coresight timeline --format perfetto -o -
same report --stdio -n --itrace=bi1i --sort comm,cpu,dso,symoff
same report --stdio -n --itrace=i7ig --sort comm,sym -g folded,0,count
same coresight info
same coresight info --dsos lib
same coresight profile --format llvm --dsos lib -o -

# Each file begins with code that has no symbol, and the two processes map them in opposite orders.
stripped_libraries()
{
	for n in 1 2 3 4; do
		echo "image /lib$n 1000"
		echo "code .bare$n: nop*$((n * 3 % 5 + 2))  work$n: nop  br"
		echo "$((2 + n)) 100 mmap /lib$n at=${n}000"
		echo "$((2 + n)) 200 mmap /lib$n at=$((5 - n))000"
	done
}

scenario "each function is shown once" <<END
unit 0 cid
1 100 exec app
2 200 exec app
$(stripped_libraries)
trace 0 cid 100 start 2000 E to 3000 E to 4000 E to 1000 E
trace 0 cid 200 on 4000 E to 1000 E to 3000 E to 2000 E
9 100 aux
END
counts_of_work()
{
	output "$1" report --stdio "${@:2}" | sed -n 's/\[\.\]//; /work[1-4]/p' | sort -bk2
}
for config in 'sum = 1' 'sum = 0'; do
	for options in "--itrace=i1i -F sample,sym" \
		       "--itrace=i1ig --sort comm --no-children -g folded,0,callee,count"; do
		read -ra words <<<"$options"
		expect_from counts_of_work "$config" "${words[@]}" <<-END
			4 work1
			4 work2
			4 work3
			4 work4
		END
	done
done

lap=$(lap)

# With no thread, a copy of the parser looks for the next timestamp. Less trace would get none.
scenario "timestamps that are far apart" <<END
unit 0 timestamps
$(app)
trace 0 start main ts 1000
$(for ((n = 1; n <= 30; n++)); do
	echo "trace 0 ts ${n}00000 repeat 10 $lap"
	echo "trace 0 instrument 1 repeat 3000 $lap"
done)
9000000 100 aux
END
same script --itrace=i17i --ns -F time,ip

# A parser's thread runs on from one fragment to the next, of which some are empty or cut short.
scenario "many short fragments" <<END
unit 0 cid raw
$(app)
$(for ((n = 1; n < 200; n++)); do
	((n % 7)) && echo "trace 0 cid 100 start main repeat $((n * n % 1500)) $lap"
	echo -n "$((10 + n)) 100 aux"
	((n % 5 || !(n % 7))) || echo -n " truncated lose-tail=3"
	echo
done)
END
same script --itrace=i500il4e -F ip,brstack

title="random programs"
rm -rf "$data" "$work/symfs"
perf test -w cs_etm_synth "$work" per-cpu 1 || fail "no recording"
same script --itrace=i1000il -F tid,cpu,time,ip,brstack
same report --stdio -n --sort comm,dso --itrace=i100i
same coresight profile --format bolt --dsos database -o -
threads=1 same inject --itrace=i1000il64 --strip
threads=1 same coresight coverage --format drcov -o -

# Most of these trees is below the threshold. One process has one order for equal branches.
perf test -w cs_etm_synth "$work" per-thread 0.01 || fail "no recording"
for graph in graph,0.5,caller graph,2,callee,count folded,0.1,period; do
	same report --stdio -n --itrace=i200ig -g "$graph"
done
same report --stdio -n --itrace=i200ig --no-children --hierarchy

# This reader keeps the very pages that perf gave to the pipe, and looks at them last.
read_late()
{
	python3 -IS -c 'import os
held = []
while True:
    source, sink = os.pipe()
    if not os.splice(0, sink, 1 << 16):
        break
    os.close(sink)
    held.append(source)
for source in held:
    os.write(1, os.read(source, 1 << 16))'
}

scenario "megabytes through a pipe" <<END
unit 0
$(app)
trace 0 start main repeat 14000 $lap
9 100 aux
END
checks=$((checks + 3))
on_data script --itrace=i1i >"$work/direct"
(($(wc -c <"$work/direct") > 6 << 20)) || fail "there is too little text"
on_data script --itrace=i1i | read_late | cmp - "$work/direct" || fail "it is not what a file gets"

# By then perf is waiting in the middle of a write.
PERF_PAGER="{ head -c 100000; sleep 0.3; kill \$PPID; cat; } >$work/paged" \
	python3 -IS -c 'import pty, sys; pty.spawn(sys.argv[1:])' \
	perf script -i "$data" --symfs "$work/symfs" --itrace=i1i </dev/null >/dev/null
cmp -n "$(wc -c <"$work/paged")" "$work/paged" "$work/direct" || fail "SIGTERM repeats text"

scenario "more instructions than 32 bits can count" <<END
unit 0
image /app 1000
code main: nop*999  b main
1 100 exec app
2 100 mmap /app
trace 0 start main repeat 250000 EEEEEEEEEEEEEEEEEEEE
9 100 aux
END
: >"$PERF_CONFIG"
expect_from on_data report --stdio --quiet --itrace=i1i -F sample,period,sym <<END
5000000000 5000000000 [.] main
END

# To print them all would take far longer than on_data allows.
checks=$((checks + 3))
on_data script --itrace=i1i | head -n 1 >/dev/null
((PIPESTATUS[0] == 128 + $(kill -l PIPE))) || fail "it did not stop with its reader"

to_full_disk()
{
	on_data script --itrace=i1i >/dev/full
}
expect_refusal "Cannot write to standard output" to_full_disk

# With SIGPIPE ignored, only the status can tell that output was lost.
to_closed_pipe()
(
	trap '' PIPE
	exec > >(:)
	wait $!
	"$@"
)
expect_refusal "standard output" to_closed_pipe on_data script --itrace=i1i
expect_refusal "standard output" to_closed_pipe on_data report --stdio
expect_refusal "standard output" to_closed_pipe perf coresight info -i "$data" --symfs "$work/symfs"

timeout -s INT -k 60 1 perf script -i "$data" --symfs "$work/symfs" --itrace=i1i >/dev/null
(($? == 124)) || fail "it did not stop at Ctrl-C"

python3 - perf script -i "$data" --symfs "$work/symfs" --itrace=i20i <<'END' || fail "no progress"
import os, pty, signal, sys
pid, terminal = pty.fork()
if not pid:
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
    os.execvp(sys.argv[1], sys.argv[1:])
signal.alarm(60)
shown = b""
while b"%\r" not in shown:
    shown += os.read(terminal, 100)
os.kill(pid, signal.SIGINT)
os.wait()
sys.exit(b"Decoding CoreSight trace" not in shown)
END
