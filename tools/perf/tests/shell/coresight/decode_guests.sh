#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: the threads of a guest, and --guest-code

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

text=ffff800080000000
host="image /vmlinux $text
code _text: nop  vm_exit: ret  vm_enter: eret
$(app)
3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text
4 100/101 fork 100"

# The guest's processes have the IDs and the addresses of the host's. Its counter is its own, and
# is far behind.
for stamps in "|" "ts 5000|ts 20"; do
	scenario "a guest with records of its own ${stamps//|/ }" <<-END
		unit 0 vmid cid $([[ $stamps == '|' ]] || echo timestamps)
		$host
		image /guest.ko $text relocatable
		code guest_text: nop  eret
		image /one 1000
		code one: nop  bl one_leaf  ret
		code one_leaf: svc
		image /two 1000
		code two: bl two_leaf  ret
		code two_leaf: nop  nop  ret
		5 100/101 vcpu 3
		6 -1/0 mmap /guest.ko guest in-guest
		7 100 exec one in-guest
		8 100 mmap /one in-guest
		6000 101 exec two in-guest
		6001 101 mmap /two in-guest
		trace 0 el2 vmid 101 cid 100 start vm_enter ${stamps%|*} E \
			el1 enter $text ${stamps#*|} E
		trace 0 el0 enter one E svc one_leaf+4 el1 enter $text E
		trace 0 el0 cid 101 enter two E irq two_leaf+4 el2 enter vm_enter E
		trace 0 el0 enter two_leaf+4 irq two_leaf+8 el2 enter vm_enter E el0 enter leaf E
		9000 100/101 aux
	END
	expect_fast_and_slow --itrace=i1ie -F machine_pid,vcpu,comm,tid,ip,sym <<-END
		app 101 ffff800080000008 vm_enter
		VM: 100 VCPU:003 one 100 $text guest_text
		VM: 100 VCPU:003 one 100 ffff800080000004 guest_text
		VM: 100 VCPU:003 one 100 1000 one
		VM: 100 VCPU:003 one 100 1004 one
		VM: 100 VCPU:003 one 100 100c one_leaf
		VM: 100 VCPU:003 one 100 $text guest_text
		VM: 100 VCPU:003 one 100 ffff800080000004 guest_text
		VM: 100 VCPU:003 two 101 1000 two
		VM: 100 VCPU:003 two 101 1008 two_leaf
		app 101 ffff800080000008 vm_enter
		VM: 100 VCPU:003 two 101 100c two_leaf
		app 101 ffff800080000008 vm_enter
		app 101 1018 leaf
		app 101 101c leaf
	END
	expect --itrace=i6ig -F comm,ip,sym <<-END
		one
		100c one_leaf
		1008 one
		two
		100c two_leaf
		1004 two
	END
	expect_from on_data report --stdio --quiet --itrace=i1i -F sample,comm --sort comm <<-END
		5 app
		7 one
		3 two
	END
done

scenario "a guest that runs its hypervisor's code" <<END
unit 0 vmid
$host
trace 0 el2 vmid 101 start vm_enter E el1 enter main EE to main+8 irq main+c el2 enter vm_exit E
9000 100/101 aux
END
expect --itrace=i1ie --guest-code -F comm,ip,sym <<END
app ffff800080000008 vm_enter
[guest/100] 1000 main
[guest/100] 1004 main
[guest/100] 1018 leaf
[guest/100] 101c leaf
[guest/100] 1008 main
app ffff800080000004 vm_exit
END
expect --itrace=i1i -F ip,sym <<END
ffff800080000008 vm_enter
ffff800080000004 vm_exit
END
expect_message "Guest code: .*--guest-code"
