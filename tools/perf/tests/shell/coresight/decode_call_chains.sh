#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: call chains

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# The opcode in restorer is "mov x8, #139", for rt_sigreturn.
program()
{
	cat <<-END
		image /app 1000
		code main:     bl mid  nop  b main
		code mid:      blr  nop  nop  ret
		code inner:    blr  nop  ret
		code leaf:     nop  ret
		code sys:      svc  nop  ret
		code tail:     b leaf
		code plt:      nop  br
		code cases:    br  nop  nop  ret
		code recurse:  cbz recurse+8  bl recurse  ret
		code handler:  nop  blr  ret
		code restorer: .inst d2801168  svc  nop
		code by_br:    br
		code by_ret:   ret
		image /vmlinux ffff800080000000
		code _text:    nop
		code vector:   nop  bl work  eret
		code work:     nop  isb  nop  ret
		1 100 exec app
		2 100 mmap /app
		3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text
	END
}

# in_mid TITLE PACKETS...: main calls mid, which calls through a register.
in_mid()
{
	scenario "$1" <<-END
		unit 0 cid
		$(program)
		4 100/101 fork 100
		trace 0 cid 100 start main EE ${*:2}
		9 100 aux
	END
}

# The kernel's way from an exception to its return to this address.
handled()
{
	echo el1 enter vector EEE to vector+8 E el0 enter "$1"
}

# Each instruction's chain on a line, innermost first, without repeats.
chains()
{
	on_data script --itrace="i1ig${1:-}" -F ip,sym |
		awk -v RS= '{ for (i = 2; i <= NF; i += 2) printf "%s ", $i; print "" }' | uniq
}

# The calls and returns, with a dot for each level of indentation.
call_trace()
{
	on_data script --call-ret-trace -F flags,callindent |
		sed -E 's/ +$//; :a; s/^(.{24}(\. )*)    /\1. /; ta'
}

expect_each()
{
	local lines engine

	lines=$(cat)
	for engine in "${engines[@]}"; do
		expect_from with_engine "$engine" "$@" <<<"$lines"
	done
}

# expect_chains CHAIN...: these come between mid's call and its return to main.
expect_chains()
{
	expect_each chains < <(printf '%s\n' main "mid main" "$@" "mid main" main)
}

home="E to mid+4 E to main+4 E"

in_mid "a tail call" to tail E "$home"
expect_chains "tail mid main" "leaf mid main"
expect_each chains 2 < <(printf '%s\n' main "mid main" "tail mid" "leaf mid" "mid main" main)

in_mid "a PLT stub" to plt E to leaf "$home"
expect_chains "plt mid main" "leaf mid main"
expect_each call_trace <<END
tr strt jmp	main
call		. mid
call		. . plt
return		. . leaf
return		. mid
tr end jmp	main
END

in_mid "a jump table" to cases E to cases+8 "$home"
expect_chains "cases mid main"

in_mid "a tail call to a function that is on the stack" \
	to inner E to plt E to inner E to leaf E to inner+4 E to inner+4 "$home"
expect_chains "inner mid main" "plt inner mid main" "inner inner mid main" \
	"leaf inner inner mid main" "inner inner mid main" "inner mid main"

in_mid "recursion" to recurse NE NE E E to recurse+8 E to recurse+8 "$home"
expect_chains "recurse mid main" "recurse recurse mid main" "recurse recurse recurse mid main" \
	"recurse recurse mid main" "recurse mid main"

for jump in by_br by_ret; do
	in_mid "longjmp $jump" to inner E to $jump E to mid+8 E to main+4 E
	expect_chains "inner mid main" "$jump inner mid main"

	in_mid "longjmp $jump to a return address" to inner E to $jump "$home"
	expect_chains "inner mid main" "$jump inner mid main"
done

in_mid "a call to unreadable code that returns" to 900000 E to mid+4 E to main+4 E
expect_each chains < <(printf '%s\n' main "mid main" main)

in_mid "unreadable code that calls back" \
	to inner E to 900000 E to leaf E to 900004 E to inner+4 "$home"
expect_chains "inner mid main" "leaf inner mid main" "inner mid main"

in_mid "a system call" to sys svc sys+4 "$(handled sys+4)" "$home"
in_kernel=("vector sys mid main" "work vector sys mid main" "vector sys mid main")
expect_chains "sys mid main" "${in_kernel[@]}" "sys mid main"
expect_each call_trace <<END
tr strt jmp	main
call		. mid
call		. . sys
syscall		. . . vector
call		. . . . work
return		. . . . work
sysret		. . . vector
return		. . sys
return		. mid
tr end jmp	main
END

in_mid "a restarted system call" \
	to sys svc sys+4 "$(handled sys)" svc sys+4 "$(handled sys+4)" "$home"
expect_chains "sys mid main" "${in_kernel[@]}" "sys mid main" "${in_kernel[@]}" "sys mid main"

in_mid "a restarted system call, in user space alone" \
	to sys svc sys+4 on sys svc sys+4 on sys+4 "$home"
expect_chains "sys mid main"

in_mid "an interrupt before a function's first instruction" \
	to sys irq sys "$(handled sys)" svc sys+4 on sys+4 "$home"
expect_chains "${in_kernel[@]}" "sys mid main"

in_mid "interrupts and faults, in user space alone" \
	to leaf irq leaf on leaf irq leaf on leaf data-abort leaf+4 on leaf+4 "$home"
expect_chains "leaf mid main"

in_mid "an interrupt in a system call" to sys svc sys+4 el1 enter vector E \
	irq work+4 to vector EEE to vector+8 E to work+4 EE to vector+8 E el0 enter sys+4 "$home"
expect_chains "sys mid main" "vector sys mid main" "work vector sys mid main" \
	"vector work vector sys mid main" "work vector work vector sys mid main" \
	"vector work vector sys mid main" "work vector sys mid main" "vector sys mid main" \
	"sys mid main"

# The handler calls leaf, and returns to the restorer.
handle="E to leaf E to handler+8 E to restorer svc restorer+8"
in_handler=("handler sys mid main" "leaf handler sys mid main" "handler sys mid main"
	"restorer sys mid main")

in_mid "a signal, in user space alone" to sys svc sys+4 on handler "$handle" on sys+4 "$home"
expect_chains "sys mid main" "${in_handler[@]}" "sys mid main"

in_mid "a signal that restarts a system call" \
	to sys svc sys+4 on handler "$handle" on sys svc sys+4 on sys+4 "$home"
expect_chains "sys mid main" "${in_handler[@]}" "sys mid main"

in_mid "a signal, with the kernel" \
	to sys svc sys+4 "$(handled handler)" "$handle" "$(handled sys+4)" "$home"
expect_chains "sys mid main" "${in_kernel[@]}" "${in_handler[@]}" \
	"${in_kernel[@]/sys/restorer sys}" "sys mid main"

in_mid "a signal in a handler" to sys svc sys+4 on handler irq handler+4 \
	on handler "$handle" on handler+4 "$handle" on sys+4 "$home"
expect_chains "sys mid main" "handler sys mid main" "${in_handler[@]/sys/handler sys}" \
	"${in_handler[@]}" "sys mid main"

in_mid "a signal on the return from another" \
	to sys svc sys+4 on handler "$handle" on handler "$handle" on sys+4 "$home"
expect_chains "sys mid main" "${in_handler[@]}" "${in_handler[@]}" "sys mid main"

in_mid "longjmp out of a handler" \
	to sys svc sys+4 on handler E to by_br E to mid+8 E to main+4 E
expect_chains "sys mid main" "handler sys mid main" "by_br handler sys mid main"

in_mid "a context switch, in user space alone" to sys svc sys+4 \
	cid 101 on inner E to leaf irq leaf+4  cid 100 on sys+4 E to mid+4 irq mid+8 \
	cid 101 on leaf+4 E to inner+4 irq inner+8  cid 100 on mid+8 E to main+4 E
expect_chains "sys mid main" inner "leaf inner" "sys mid main" "mid main" "leaf inner" inner

# The other thread was in work() when the trace began.
in_mid "a context switch, with the kernel" to sys svc sys+4 el1 enter vector EE \
	cid 101 context E to vector+8 E el0 enter inner irq inner el1 enter vector EE \
	cid 100 context E to vector+8 E el0 enter sys+4 "$home"
expect_chains "sys mid main" "vector sys mid main" "work vector sys mid main" work vector \
	"vector inner" "work vector inner" "work vector sys mid main" "vector sys mid main" \
	"sys mid main"

in_mid "an overflow forgets the callers" to inner E to leaf irq leaf+4 \
	on leaf+4 E overflow start mid+4 E to main+4 E
expect_each chains < <(printf '%s\n' main "mid main" "inner mid main" "leaf inner mid main" \
	mid main)

# resumed TITLE FILE CPU [FLAG]: the rest of a system call is in a new fragment, on this CPU.
resumed()
{
	scenario "$1" <<-END
		file $2
		unit 0 cid raw
		unit 1 cid raw
		$(program)
		trace 0 cid 100 start main EE to sys svc sys+4
		7 100 aux ${4:-}
		trace $3 cid 100 start sys+4 $home
		9 100 aux cpu=$3
	END
}

for file in "" per-thread; do
	for cpu in 0 1; do
		resumed "a new ${file:-per-CPU} fragment on CPU $cpu" "$file" $cpu
		expect_chains "sys mid main"
	done
done

resumed "lost trace forgets the callers" "" 0 truncated
expect_each chains < <(printf '%s\n' main "mid main" "sys mid main" sys mid main)

scenario "another CPU's fragments and losses leave a chain alone" <<END
unit 0 cid timestamps raw
unit 1 cid timestamps raw
$(program)
4 100/101 fork 100
trace 0 cid 100 start main ts 100 EE to sys svc sys+4 ts 101  on sys+4 ts 400 $home ts 401
trace 1 cid 101 start tail ts 200 E ts 201
250 100/101 aux cpu=1 truncated
trace 1 cid 101 start plt ts 300 E ts 301
350 100/101 aux cpu=1
500 100 aux cpu=0
END
expect_chains "sys mid main" tail plt "sys mid main"

scenario "an exec forgets the callers" <<END
unit 0 cid timestamps
$(program)
trace 0 cid 100 start main ts 100 EE to sys svc sys+4 ts 101  on inner ts 300 E to leaf E ts 301
200 100 exec again
201 100 mmap /app
500 100 aux
END
expect_each chains < <(printf '%s\n' main "mid main" "sys mid main" inner "leaf inner")

scenario "ignored callees" <<END
unit 0 cid
unit 1 cid
$(app)
5 100/101 fork 100
6 100 switch-in
7 100/101 switch-in cpu=1
trace 0 cid 100 start main $(lap)
trace 1 cid 101 start main repeat 3 $(lap)
9 100 aux
10 101 aux cpu=1
END
expect_from on_data report --stdio --quiet --itrace=i1ig --ignore-callees=main --no-children \
	-g folded,100 -F overhead,latency,cpu,sym <<END
75.00% 75.00% 001 [.] main
25.00% 25.00% 000 [.] main
END
