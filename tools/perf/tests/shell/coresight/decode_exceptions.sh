#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: exceptions

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

kernel()
{
	cat <<-END
		image /vmlinux ffff800080000000
		code _text: nop  eret
		code switch: isb  eret
		3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text
	END
}

for protocol in etm4 ete; do
	scenario "$protocol, with the handler traced" <<-END
		unit 0 $protocol cid
		$(app)
		$(kernel)
		trace 0 cid 100 start main E
		trace 0 irq leaf          el1 enter _text E eret el0 enter leaf E to sys
		trace 0 svc sys+8         el1 enter _text E eret el0 enter sys+8
		trace 0 data-abort sys+c  el1 enter _text E eret el0 enter sys+c E
		9 100 aux
	END
	expect_branches <<-END
		tr strt jmp	0 => 1000
		call		1004 => 1018
		hw int		1018 => ffff800080000000
		iret		ffff800080000004 => 1018
		return		101c => 1020
		syscall		1024 => ffff800080000000
		sysret		ffff800080000004 => 1028
		int		102c => ffff800080000000
		iret		ffff800080000004 => 102c
		tr end return	102c => 0
	END
done

scenario "user space alone" <<END
file user-only
unit 0
$(app)
trace 0 start sys svc sys+8  on sys+8 irq sys+c  on sys+c E
9 100 aux
END
expect_branches <<END
tr strt jmp	0 => 1020
tr end syscall	1024 => 0
tr strt jmp	0 => 1028
tr end hw int	102c => 0
tr strt jmp	0 => 102c
tr end return	102c => 0
END
expect --itrace=i1i -F ip <<<"$(printf '%s\n' 1020 1024 1028 102c)"

scenario "EL1 is the host when the IDs are not VMIDs" <<END
file per-thread untimed
unit 0
$(app)
$(kernel)
trace 0 el1 start _text E
9 100 aux
END
expect --itrace=i1i -F ip,sym,dso <<END
ffff800080000000 _text ([kernel.kallsyms])
ffff800080000004 _text ([kernel.kallsyms])
END

# with_kernel TITLE PACKETS...: thread 100 starts in sys, and thread 101 is there to switch to.
with_kernel()
{
	scenario "$protocol: $1" <<-END
		unit 0 $protocol cid
		$(app)
		$(kernel)
		4 100/101 fork 100
		trace 0 cid 100 start sys ${*:2}
		9 100 aux
	END
}

# expect_between LINE...: the branches before sys returns, with k for the kernel's base.
expect_between()
{
	expect_branches < <(printf '%s\n' "tr strt jmp 0 => 1020" "$@" "tr end return 102c => 0" |
		sed -E 's/\bk([0-9a-f])\b/ffff80008000000\1/g')
}

in="el1 enter _text" out="E eret el0 enter"
call="syscall 1024 => k0"

for protocol in etm4 ete; do
	with_kernel "an interrupt in a system call" \
		svc sys+8 "$in" irq _text+4 to _text E eret to _text+4 "$out" sys+8 E
	expect_between "$call" "hw int k4 => k0" "iret k4 => k4" "sysret k4 => 1028"

	with_kernel "exceptions back to back" svc sys+8 "$in" serror _text to _text \
		fiq _text to _text E eret to _text E eret to _text "$out" sys+8 E
	expect_between "$call" "hw int k0 => k0" "hw int k0 => k0" "iret k4 => k0" \
		"iret k4 => k0" "sysret k4 => 1028"

	with_kernel "an interrupt straight after the return from a system call" \
		svc sys+8 "$in $out" sys+8 irq sys+8 "$in $out" sys+8 E
	expect_between "$call" "sysret k4 => 1028" "hw int 1028 => k0" "iret k4 => 1028"
	expect --itrace=i1i -F ip < <(printf '%s\n' 1020 1024 ffff80008000000{0,4,0,4} 1028 102c)

	with_kernel "an interrupt before the SVC" \
		irq sys+4 "$in $out" sys+4 svc sys+8 "$in $out" sys+8 E
	expect_between "hw int 1024 => k0" "iret k4 => 1024" "$call" "sysret k4 => 1028"

	with_kernel "a restarted system call" \
		svc sys+8 "$in $out" sys+4 svc sys+8 "$in $out" sys+8 E
	expect_between "$call" "sysret k4 => 1024" "$call" "sysret k4 => 1028"

	with_kernel "a system call that returns elsewhere, as exec does" \
		svc sys+8 "$in $out" leaf E to sys+c E
	expect_between "$call" "sysret k4 => 1018" "return 101c => 102c"

	with_kernel "a signal at an interrupt, and sigreturn" \
		irq sys+4 "$in $out" sys svc sys+8 "$in $out" sys+c E
	expect_between "hw int 1024 => k0" "iret k4 => 1020" "$call" "sysret k4 => 102c"

	with_kernel "an emulated instruction" trap sys "$in $out" sys+4 svc sys+8 "$in $out" sys+8 E
	expect_between "int 1020 => k0" "iret k4 => 1024" "$call" "sysret k4 => 1028"

	with_kernel "a fault in a system call that returns to a fixup" \
		svc sys+8 "$in" data-abort _text to _text E eret to _text+4 "$out" sys+8 E
	expect_between "$call" "int k0 => k0" "iret k4 => k4" "sysret k4 => 1028"

	# A new thread returns from the clone that made it.
	with_kernel "each thread returns from its own entry" svc sys+8 el1 enter switch E \
		cid 101 context "$out" sys+8 irq sys+8 el1 enter switch E \
		cid 100 context "$out" sys+4 svc sys+8 el1 enter switch E \
		cid 101 context "$out" sys+8 E
	expect_between "syscall 1024 => k8" "sysret kc => 1028" "hw int 1028 => k8" \
		"sysret kc => 1024" "syscall 1024 => k8" "iret kc => 1028"

	with_kernel "a gap in a system call" svc sys+8 "$in" irq _text+4 on _text+4 "$out" sys+8 E
	expect_between "$call" "tr end hw int k4 => 0" "tr strt jmp 0 => k4" "sysret k4 => 1028"

	with_kernel "a new sync in a system call" svc sys+8 "$in" sync "$in $out" sys+8 E
	expect_between "$call" "sysret k4 => 1028"
done

scenario "the instruction of an exception is the one at its source" <<END
unit 0
$(app)
trace 0 start sys irq sys+4  on sys+4 svc sys+8  on sys+8 data-abort sys+c
9 100 aux
END
expect --itrace=b -F ip,insn <<END
0
1024 insn: 01 00 00 d4
0
1024 insn: 01 00 00 d4
0
102c insn: c0 03 5f d6
END

scenario "a fault on fetching a call's unmapped target" <<END
unit 0
$(app)
trace 0 start main+10 E to 900000 insn-abort 900000
9 100 aux
END
expect_branches <<END
tr strt jmp	0 => 1010
call		1010 => 900000
tr end int	900000 => 0
END
expect_no_message
