#!/bin/bash
# CoreSight decoding: exceptions
# SPDX-License-Identifier: GPL-2.0

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

kernel()
{
	cat <<-END
		image /vmlinux ffff800080000000
		code _text: nop  eret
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
