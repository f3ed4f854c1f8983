#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: stacks for the samples of other events

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# sampled TITLE UNIT <LINES: a scenario with a kernel.
sampled()
{
	scenario "$1" <<-END
		unit 0 cid $2
		$(app)
		image /vmlinux ffff800080000000
		code _text: nop  eret
		3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text
		$(cat)
	END
}

call=0x1004/0x1018/P/-/-/0/CALL/- return=0x101c/0x1008/P/-/-/0/RET/-

# The first sample is in leaf, the second back in main, and the third at no exception.
for clock in timestamps ""; do
	ts=${clock:+ts}
	sampled "user space only, $clock" "$clock" <<-END
		trace 0 cid 100 start main ${ts:+ts 100} E irq leaf+4 ${ts:+ts 110}
		trace 0 on leaf+4 ${ts:+ts 200} E to main+8 irq main+c ${ts:+ts 210}
		trace 0 on main+c ${ts:+ts 300} E
		150 100 sample leaf+4
		250 100 sample main+c
		350 100 sample stub
		900 100 aux
	END
	expect_everywhere L -F ip,brstack <<-END
		101c $call
		100c $return $call
		1030
	END
	expect_fast_and_slow --itrace=G -F ip,sym <<-END
		101c leaf
		1008 main
		100c main
		1030 stub
	END
done

sampled "a sample in a system call that is not traced" timestamps <<END
trace 0 cid 100 start main ts 100 EE to main+8 NE to sys svc sys+8 ts 110  on sys+8 ts 200 E
150 100 sample _text
900 100 aux
END
expect_native --itrace=GL1 -F ip,brstack <<END
ffff800080000000
1028
1014
0x1010/0x1020/P/-/-/0/IND_CALL/-
END
expect_from on_data report --stdio --quiet --itrace=G --children -g none --sort sym <<END
100.00% 100.00% [k] _text
100.00% 0.00% [.] main
100.00% 0.00% [.] sys
END

sampled "the timestamp follows the handler's return" timestamps <<END
trace 0 cid 100 start main ts 100 E irq leaf+4 el1 enter _text ts 110 E
trace 0 el0 enter leaf+4 E to main+8 ts 200 E
150 100 sample leaf+4
900 100 aux
END
expect_fast_and_slow --itrace=GL -F ip,brstack <<END
101c
1008
$call
END

# The type and privilege of the injected file's branch entries, by the bits of perf_branch_entry.
entries()
{
	local words from to flags

	on_data inject --itrace=i100il -o "$work/injected" || return
	words=$(od -An -v -tx8 "$work/injected" | tr -d '\n')
	for pair; do
		printf -v from %016x "0x${pair%/*}"
		printf -v to %016x "0x${pair#*/}"
		[[ $words =~ $from\ $to\ ([0-9a-f]+) ]] || return
		flags=0x${BASH_REMATCH[1]}
		echo $((flags >> 20 & 15)) $((flags >> 30 & 7))
	done
}

# CALL is 4, ERET 11 and IRQ 12. The privilege is the target's: 1 for user, 2 for kernel.
expect_from entries 1004/1018 101c/ffff800080000000 ffff800080000004/101c <<END
4 1
12 2
11 1
END

expect_from on_data inject --itrace=G -o "$work/injected" </dev/null
expect_message "G: perf inject cannot"
