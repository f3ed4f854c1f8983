#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: context switches, migration and -C

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# Five returns, from 2000 on, whose addresses give their order.
threads="$(app)
image /steps 2000
code s0: ret  s1: ret  s2: ret  s3: ret  s4: ret  nop
3 100 mmap /steps
4 100/101 fork 100
5 100/101 comm worker"

# turn CPU TID STEP TIME: the trace of one turn on a CPU, which an interrupt ends.
turn()
{
	echo "trace $1 cid $2 start $3 ${clock:+ts $4} E to $3+4 irq $3+4"
}

# migration SINK SINK ARRIVAL DRAIN: thread 100 goes from CPU 1 to 0, to 1 and to 0 again.
migration()
{
	local step cpu time

	echo "unit 0 cid $clock $1"
	echo "unit 1 cid $clock $2"
	echo "$threads"
	for step in 0 1 2 3; do
		cpu=$((1 - step % 2)) time=$((100 * step + 100))
		[[ $3 == none ]] || echo "$time 100 $3 cpu=$cpu"
		turn $cpu 100 s$step $((time + 10))
		[[ $4 == late ]] || echo "$((time + 50)) 100 aux cpu=$cpu"
	done
	[[ $4 != late ]] || echo "900 100 aux cpu=0"
	[[ $4 != late || $1 == "$2" ]] || echo "901 100 aux cpu=1"
}

for clock in timestamps "" "timestamps physical-time"; do
	timing=${clock:-no timestamps}

	scenario "switches on one CPU, at interrupts ($timing)" <<-END
		file user-only
		unit 0 cid $clock
		$threads
		trace 0 cid 100 start main ${clock:+ts 100} E irq leaf+4
		150 100/101 switch-in other=100
		trace 0 cid 101 on sys+8 ${clock:+ts 200} E to main irq main
		250 100 switch-in other=100/101
		trace 0 cid 100 on leaf+4 ${clock:+ts 300} E
		900 100 aux
	END
	expect --itrace=i1i -F comm,tid,ip <<-END
		app	100 1000
		app	100 1004
		app	100 1018
		worker	101 1028
		worker	101 102c
		app	100 101c
	END
	expect --itrace=b -F tid,flags,ip,addr <<-END
		100 tr strt jmp		0 => 1000
		100 call		1004 => 1018
		100 tr end hw int	101c => 0
		101 tr strt jmp		0 => 1028
		101 return		102c => 1000
		101 tr end hw int	1000 => 0
		100 tr strt jmp		0 => 101c
		100 tr end return	101c => 0
	END

	for sinks in sink=1/sink=1 sink=1/sink=2 raw/raw; do
		for records in none/each itrace-start/each "switch-in other=0/each" \
			itrace-start/late "switch-in other=0/late"; do
			[[ $sinks/$records != raw/*/late ]] || continue
			scenario "migration, $sinks, $records ($timing)" \
				<<<"$(migration "${sinks%/*}" "${sinks#*/}" \
					"${records%/*}" "${records#*/}")"
			expect --itrace=i1i -F cpu,ip <<-END
				[001] 2000
				[000] 2004
				[001] 2008
				[000] 200c
			END
		done
	done

	scenario "two threads swap CPUs ($timing)" <<-END
		unit 0 cid $clock
		unit 1 cid $clock
		$threads
		100 100 switch-in other=0 cpu=1
		$(turn 1 100 s0 110)
		200 100/101 switch-in other=0 cpu=0
		$(turn 0 101 s1 210)
		300 100/101 switch-in other=100 cpu=1
		$(turn 1 101 s2 310)
		400 100 switch-in other=0 cpu=0
		$(turn 0 100 s3 410)
		900 100 aux
	END
	expect --itrace=i1i -F tid,cpu,ip <<-END
		100 [001] 2000
		101 [000] 2004
		101 [001] 2008
		100 [000] 200c
	END

	for sink in "" raw; do
		scenario "per-thread, two threads that migrate, ${sink:-formatted} ($timing)" <<-END
			file per-thread
			unit 0 $clock $sink
			unit 1 $clock $sink
			$threads
			$(turn 1 0 s0 100)
			150 100/101 aux cpu=1
			$(turn 1 0 s1 200)
			250 100 aux cpu=1
			$(turn 0 0 s2 300)
			350 100/101 aux cpu=0
			$(turn 0 0 s3 400)
			450 100 aux cpu=0
		END
		expect --itrace=i1i -F comm,tid,ip <<-END
			worker	101 2000
			app	100 2004
			worker	101 2008
			app	100 200c
		END
	done

	scenario "-C on sparse CPUs, whose sink another drains ($timing)" <<-END
		$(for cpu in 2 5 49 130; do echo "unit $cpu cid $clock id=$((cpu % 100 + 1))"; done)
		$threads
		$(for cpu in 2 5 49 130; do echo "6 100 hw-id cpu=$cpu"; done)
		100 100 itrace-start cpu=130
		$(turn 130 100 s0 110)
		200 100 itrace-start cpu=5
		$(turn 5 100 s1 210)
		300 100 itrace-start cpu=49
		$(turn 49 100 s2 310)
		400 100 itrace-start cpu=2
		$(turn 2 100 s3 410)
		900 100 aux cpu=2
	END
	expect --itrace=i1i -F ip -C 5 <<<2004
	expect --itrace=i1i -F ip -C 3-4 </dev/null
	expect --itrace=i1i -F cpu,ip -C 2,40-130 <<-END
		[130] 2000
		[049] 2008
		[002] 200c
	END

	scenario "-C, when the code was mapped on another CPU ($timing)" <<-END
		unit 0 cid $clock
		unit 3 cid $clock
		$threads
		$(turn 3 101 s4 100)
		900 100 aux
	END
	expect --itrace=i1i -F comm,ip,sym -C 3 <<<"worker 2010 s4"
done
