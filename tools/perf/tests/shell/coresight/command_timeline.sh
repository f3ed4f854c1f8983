#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight command: timeline

# shellcheck source=../lib/cs_etm_command.sh
. "$(dirname "$0")/../lib/cs_etm_command.sh"

folded()
{
	coresight timeline --format folded -o - "$@" | sort
}

two_processes
expect_from folded <<END
app;main 20
app;main;far 2
app;main;leaf 8
app;main;sys 4
other;main 4
other;main;leaf 2
END
expect_from folded --dsos lib <<<"app;far 2"
expect_from folded --pid 200 --time 0.0000055, <<<$'other;main 2\nother;main;leaf 1'

text=ffff800080000000
scenario "a tail call, a traced handler and a name with a semicolon" <<END
unit 0 cid
$(app)
image /vmlinux $text
code _text: bl work  eret
code work: ret
3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text
4 100 comm a;b
trace 0 cid 100 start main+10 E to stub E to leaf irq leaf+4
trace 0 el1 enter _text EE to _text+4 E el0 enter leaf+4 E to main+14 E
900 100 aux
END
expect_from folded -k "$work/symfs/vmlinux" <<END
a?b;main 2
a?b;main;leaf 2
a?b;main;leaf;[interrupt];_text 2
a?b;main;leaf;[interrupt];_text;work 1
a?b;main;stub 1
END

scenario "recursion beyond the limit" <<END
unit 0
image /app 1000
code down: nop  bl down
1 100 exec app
2 100 mmap /app
trace 0 start down repeat 1100 E
9 100 aux
END
deepest()
{
	coresight timeline --format folded -o - |
		awk -F'[; ]' '{ sum += $NF } END { print NF - 2, $NF, sum }'
}
expect_from deepest <<<"1024 154 2200"

title="failures leave no file"
expect_refusal "Cannot write /dev/full" coresight timeline --format perfetto -o /dev/full
expect_refusal "Give a --format" coresight timeline -o out
expect_refusal "Nothing is shown" coresight timeline --format folded --tid 7 -o out
too_large()
{
	(ulimit -f 1 && coresight timeline --format perfetto -o out)
}
expect_refusal "Cannot write .*out" too_large
expect_no_output
