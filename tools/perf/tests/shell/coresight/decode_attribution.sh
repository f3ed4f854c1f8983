#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: exec, fork, renames and replaced code

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# Each system call is "mov x8, #number" and an SVC. /one and /two differ at the same addresses, and
# so do the libraries.
programs="image /one 1000
code one:    ret
code execve: .inst d2801ba8  svc  ret
code mmap:   .inst d2801bc8  svc  ret
code prctl:  .inst d28014e8  svc  ret
code write:  .inst d2800808  svc  ret
code clone:  .inst d2801b88  svc  ret
code exit:   .inst d2800ba8  svc
image /two 1000
code two: nop  ret
image /a.so 8000
code in_a: ret
image /b.so 8000
code in_b: nop  ret
1 100 exec first
2 100 mmap /one"

ts()
{
	echo "${clock:+ts $1}"
}

# run ADDRESS TIME: up to the next return.
run()
{
	echo "on $1 $(ts "$2") E"
}

# call NAME TIME: up to the system call.
call()
{
	echo "on $1 $(ts "$2") svc $1+8"
}

story()
{
	scenario "$1 (${clock:-no timestamps})" <<<"file user-only
		unit 0 cid $clock
		$programs
		trace 0 sync cid 100
		$(cat)
		900 100 aux"
}

# expect_runs <LINES: who ran which function, in order, by instruction and by branch samples.
expect_runs()
{
	local lines engine kind

	lines=$(cat)
	for engine in "${engines[@]}"; do
		for kind in i1i b; do
			expect_from with_engine "$engine" runs "$kind" <<<"$lines"
		done
	done
}

runs()
{
	on_data script --itrace="$1e" -F comm,tid,ip,sym |
		awk '/trace error/ { print; next } $3 != "0" { print $1, $2, $4 }' | uniq
}

for clock in timestamps "" "timestamps physical-time"; do
	story "an exec" <<-END
		trace 0 $(run one 100) $(call execve 110) $(run two 300)
		200 100 exec second
		210 100 mmap /two
	END
	expect_runs <<-END
		first	100 one
		first	100 execve
		second	100 two
	END

	story "an exec that fails, and one that works" <<-END
		trace 0 $(call execve 100) $(run execve+8 110) $(run one 120)
		trace 0 $(call execve 130) $(run two 300)
		200 100 exec second
		210 100 mmap /two
	END
	expect_runs <<-END
		first	100 execve
		first	100 one
		first	100 execve
		second	100 two
	END

	story "an exec whose SVC is not in the trace" <<-END
		trace 0 $(run one 100)
		150 100 aux
		200 100 exec second
		210 100 mmap /two
		trace 0 sync $(run two 300)
	END
	expect_runs <<-END
		first	100 one
		second	100 two
	END

	story "an exec, and another back to the first program" <<-END
		trace 0 $(call execve 100) $(run one 300) $(call execve 310) $(run two 500)
		200 100 exec again
		210 100 mmap /one
		400 100 exec second
		410 100 mmap /two
	END
	expect_runs <<-END
		first	100 execve
		again	100 one
		again	100 execve
		second	100 two
	END

	story "a thread execs, and takes its leader's ID" <<-END
		3 100/101 fork 100
		trace 0 $(run one 100) cid 101 $(call execve 110) cid 100 $(run two 300)
		190 100 exit
		200 100 exec second
		210 100 mmap /two
	END
	expect_runs <<-END
		first	100 one
		first	101 execve
		second	100 two
	END

	story "a child execs while its parent goes on" <<-END
		trace 0 $(call clone 100) cid 200 $(run clone+8 210) $(call execve 220)
		trace 0 cid 100 $(run clone+8 250) cid 200 $(run two 400) cid 100 $(run one 410)
		200 200 fork 100
		300 200 exec second
		310 200 mmap /two
	END
	expect_runs <<-END
		first	100 clone
		first	200 clone
		first	200 execve
		first	100 clone
		second	200 two
		first	100 one
	END

	story "a parent execs before its child has run" <<-END
		trace 0 $(call clone 100) $(run clone+8 210) $(call execve 220) $(run two 400)
		trace 0 cid 200 $(run clone+8 410) $(run one 420)
		200 200 fork 100
		300 100 exec second
		310 100 mmap /two
	END
	expect_runs <<-END
		first	100 clone
		first	100 execve
		second	100 two
		first	200 clone
		first	200 one
	END

	story "dlclose, then dlopen at the same address, twice" <<-END
		3 100 mmap /a.so
		trace 0 $(run in_a 100) $(call write 110) $(run write+8 120) $(run in_a 130)
		trace 0 $(call mmap 140) $(run mmap+8 300) $(run in_b 310)
		trace 0 $(call mmap 320) $(run mmap+8 500) $(run in_a 510)
		200 100 mmap /b.so
		400 100 mmap /a.so
	END
	expect_runs <<<"$(printf 'first 100 %s\n' in_a write in_a mmap in_b mmap in_a)"

	story "one thread replaces the library that another runs" <<-END
		3 100 mmap /a.so
		4 100/101 fork 100
		trace 0 $(run in_a 100) cid 101 $(call mmap 110) $(run mmap+8 300)
		trace 0 cid 100 $(run in_b 310)
		200 100/101 mmap /b.so
	END
	expect_runs <<-END
		first	100 in_a
		first	101 mmap
		first	100 in_b
	END

	story "two renames among other system calls" <<-END
		trace 0 $(call write 100) $(run write+8 110) $(call prctl 120) $(run prctl+8 300)
		trace 0 $(call write 310) $(run write+8 320) $(call prctl 330) $(run prctl+8 500)
		200 100 comm second
		400 100 comm third
	END
	expect_runs <<-END
		first	100 write
		first	100 prctl
		second	100 prctl
		second	100 write
		second	100 prctl
		third	100 prctl
	END

	story "a rename after the last of the trace" <<-END
		trace 0 $(run one 100) $(call prctl 110)
		200 100 comm second
	END
	expect_runs <<-END
		first	100 one
		first	100 prctl
	END

	reuse="3 300 exec second
		4 300 mmap /two
		90 100 switch-in other=0
		200 100 exit
		240 300 switch-in other=100
		300 100 fork 300"

	story "a thread ID is used again" <<-END
		$reuse
		trace 0 $(run one 100) $(call exit 110) cid 300 $(run two 250) \
			cid 100 $(run two 400)
		390 100 switch-in other=300
	END
	expect_runs <<-END
		first	100 one
		first	100 exit
		second	300 two
		second	100 two
	END

	story "the ID of a killed thread is used again" <<-END
		$reuse
		trace 0 on one $(ts 100) E to write irq write+4
		trace 0 cid 300 $(run two 250) cid 100 $(run two 400)
		390 100 switch-in other=300
	END
	expect_runs <<-END
		first	100 one
		first	100 write
		second	300 two
		second	100 two
	END

	story "an ID is used again after the trace" <<-END
		$reuse
		trace 0 $(run one 100)
	END
	expect_runs <<<"first 100 one"

	story "an unknown thread between known ones" <<-END
		trace 0 $(run one 100) cid 777 $(run one 110) cid 100 $(run write+8 120)
	END
	expect --itrace=i1i -F tid,ip,sym <<-END
		100 1000 one
		100 1030 write
	END
	expect_message "1 +Unknown thread"
	on_data script --itrace=e >"$work/stderr" 2>&1
	expect_message "tid 777 ip 0x1000 code 20: Unknown thread 777"
done

for stamps in "" timestamps; do
	scenario "a new thread names itself ${stamps:+with $stamps}" <<-END
		unit 0 cid $stamps
		$(app)
		5 100/101 fork 100
		trace 0 cid 101 start sys ${stamps:+ts 10} svc sys+8 on sys+8 ${stamps:+ts 30} E
		20 100/101 comm worker
		40 100/101 aux
	END
	first=worker
	[[ -z $stamps ]] || first=app
	expect --itrace=i1i -F comm,ip <<-END
		$first 1020
		$first 1024
		worker 1028
		worker 102c
	END
done
