#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# BRBE: branches in the kernel, and exceptions
# Needs trace hardware.

# shellcheck source=../lib/brbe.sh
. "$(dirname "$0")/../lib/brbe.sh" k

# The kernel is slow to list them, so ask once.
cat /proc/kallsyms >"$work/kallsyms"
script_options=(--kallsyms "$work/kallsyms")

record_syscalls any,k
read_branches brstack
expect_full_stack

# The user's end of an exception or of its return is withheld, and reads as 0.
expect_none '!in_kernel(from) && !(from == "0x0" && type ~ /^(SYSCALL|IRQ|FAULT_.*)$/) { print }
	     !in_kernel(to) && !(to == "0x0" && type == "ERET") { print }'
expect_from distinct 'type == "SYSCALL" { print type, from }
		      type == "ERET" && !in_kernel(to) { print type, to }' <<END
ERET 0x0
SYSCALL 0x0
END

# The interrupt handler calls this before it reads the records. They froze at the overflow, or that
# call would be the newest in every sample.
read_branches brstacksym
grep -qw brbe_disable "$work/kallsyms" || fail "the driver has no brbe_disable() to look for"
expect_none 'name(to) == "brbe_disable" { print from, to }'

# An exception counts as a call, and its return as a return.
record_syscalls any_call,u,k
read_branches brstacksym
expect_none 'type !~ /^(CALL|IND_CALL|SYSCALL|IRQ|FAULT_.*)$/ { print type }'
expect_from distinct 'type == "SYSCALL" && from ~ /getppid/ { print name(to) }' <<<vectors

record_syscalls any_ret,u,k
read_branches brstacksym
expect_from distinct '{ print type }' <<END
ERET
RET
END
expect_from distinct 'to ~ /^(__GI_)?_*getppid\+/ { print type }' <<<ERET
