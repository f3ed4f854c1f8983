#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight command: profile and merge

# shellcheck source=../lib/cs_etm_command.sh
. "$(dirname "$0")/../lib/cs_etm_command.sh"

profile()
{
	coresight profile -o - --dsos app --format "$@"
}

two_processes
expect_from profile bolt <<END
B 1004 1018 5 0
B 100c 1000 2 0
B 100c X:0 1 0
B 1010 1020 1 0
B 1010 X:0 1 0
B 1014 1000 1 0
B 1014 X:0 1 0
B 101c 1008 5 0
B 102c 1014 1 0
B X:0 1014 1 0
F 1000 1004 5
F 1018 1018 1
F 1018 101c 4
F 101c 101c 1
F 1020 1024 1
F 1028 102c 1
f 1008 100c 3
f 1008 1010 2
f 1014 1014 2
END
second="4 0-4:1 8-c:1 18-18:1 1c-1c:1"
expect_from profile autofdo --pid 200 < <(xargs -n1 <<<"$second 0 3 4->18:1 c->0:1 1c->8:1")
expect_message "for AutoFDO 0.19"
expect_from profile autofdo --pid 200 --file-offsets < <(xargs -n1 <<<"4 1000-1004:1 1008-100c:1
	1018-1018:1 101c-101c:1 0 3 1004->1018:1 100c->0:1 101c->1008:1")
expect_from profile llvm --comms other < <(xargs -n1 <<<"$second 2 4->18:1 1c->8:1")
expect_from profile llvm --cpu 1 < <(xargs -n1 <<<"$second 2 4->18:1 1c->8:1")
expect_from profile llvm --tid 200 --time 0.0000055, < <(xargs -n1 <<<"2 8-c:1 1c-1c:1 1 1c->8:1")

title="a file for each binary"
expect_from coresight profile --format bolt -o out </dev/null
expect_from ls out <<<$'app.bolt\nlib.bolt'
expect_from cat out/lib.bolt <<<$'B 5004 X:0 1 0\nB X:0 5000 1 0\nF 5000 5004 1'
expect_refusal "one profile, and there are 2" coresight profile --format bolt -o -

for format in autofdo llvm bolt; do
	title="adding up $format"
	rm -rf out sum thrice
	expect_from coresight profile --format $format -o out </dev/null
	expect_from coresight profile --format $format -i "$data" "$data" -j 2 -o thrice </dev/null
	expect_from perf coresight merge out out/ -i out -o sum </dev/null
	expect_from diff -r sum thrice </dev/null
	# Every count is three times what it was.
	expect_from cat thrice/app.$format < <(awk -F'[ :]' '
		/^B/ { sub(/ [0-9]+ 0$/, " " 3 * $(NF - 1) " 0") }
		!/^B/ && NF > 1 { sub(/[0-9]+$/, 3 * $NF) }
		{ print }' out/app.$format)
done
rm -rf out

title="the default names"
for command in "timeline perfetto pftrace" "timeline folded folded" "coverage drcov drcov"; do
	read -r command format suffix <<<"$command"
	expect_from coresight "$command" --format "$format" </dev/null
	expect_from find "perf.$suffix" -size +0 <<<"perf.$suffix"
done

title="the same build under two names"
mkdir a b
echo "F 10 14 1" >a/old-0123456789abcdef.bolt
printf 'F 10 14 2\r\n\r\nB X:0 10 3 0\r\n' >b/new-0123456789abcdef.bolt
echo "F 10 14 9" >b/new-fedcba9876543210.bolt
expect_from perf coresight merge a b --dsos old,new-0123456789abcdef -o - \
	<<<$'B X:0 10 3 0\nF 10 14 3'
expect_from perf coresight merge a --dsos /opt/old -o - <<<"F 10 14 1"

scenario "namesakes with no build ID" <<END
unit 0
image /my_app 1000
code main: b.ne 2000
image /my/app 2000
code other: nop  ret
1 100 exec app
2 100 mmap /my_app
3 100 mmap /my/app
trace 0 start main EE
9 100 aux
END
expect_from coresight profile --format llvm -o named </dev/null
expect_from perf coresight merge named --dsos app -o - <<<$'1\n0-4:1\n1\n0->0:1'
expect_from perf coresight merge named --dsos /my_app -o - <<<$'1\n0-0:1\n0'

scenario "the kernel by the name of its file" <<END
unit 0
image /vmlinux ffff800080000000
code _text: nop  ret
3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text
trace 0 el1 start _text E
9 0 aux
END
kernel_instructions()
{
	coresight info --dsos vmlinux "$@" | awk '$1 == "complete" { print $4 }'
}
for option in "" --vmlinux=symfs/vmlinux; do
	expect_from coresight profile --format llvm --dsos vmlinux $option -o - <<<$'1\n0-4:1\n0'
	expect_from kernel_instructions $option <<<2
done

two_processes
title="what cannot be merged"
printf '1\n0-4:1\n0\n' >llvm
printf '2\n0-4:1\n' >short
echo "F 10 14 18446744073709551615" >full
expect_refusal "llvm is in the format llvm, and the others in bolt" \
	perf coresight merge full llvm -o out
expect_refusal "short is cut short" perf coresight merge short -o out
expect_refusal "perf.data:1: This is no line" perf coresight merge "$data" -o out
expect_refusal "does not fit in 64 bits" perf coresight merge full full -o out
expect_refusal "does not say which binary" perf coresight merge a full -o out
expect_refusal "--pid does not apply" perf coresight merge a --pid 1 -o out
expect_refusal "--dsos does not apply" perf coresight merge full --dsos app -o out
expect_refusal "symfs has no profiles" perf coresight merge a symfs -o out

title="failures leave no file"
expect_refusal "Could not decode llvm" coresight profile --format bolt -i llvm -o out
expect_refusal "--file-offsets does not apply" coresight profile --format bolt --file-offsets -o out
expect_refusal "Nothing is counted" coresight profile --format bolt --pid 7 -o out
expect_refusal "is the input" coresight profile --format bolt -o "$data"
cp "$data" perf.bolt
expect_refusal "is the input" perf coresight profile --format bolt perf.bolt
expect_refusal "Cannot read nothing" coresight profile --format bolt -k nothing -o out
expect_refusal "Cannot write /dev/full" coresight profile --format bolt --dsos app -o /dev/full
expect_no_output

# From one branch's target to the next one's source is a range.
title="random programs, against perf script"
rm -rf "$data" symfs
perf test -w cs_etm_synth "$work" per-cpu 0.002 || fail "no recording"
coresight profile --format bolt -o out/
counted()
{
	awk '$1 == "B" && $2 != "X:0" { branches += $4 } $1 != "B" { ranges += $4 }
	     END { print branches, ranges }' out/*
}
expect_from counted < <(on_data script --itrace=b -F cpu,flags,ip,addr | awk '
	{ from = $(NF - 2); to = $NF; is_exception = / int| syscall/ }
	/(call|jmp|jcc|return) / && !/strt|not_taken/ && !is_exception { branches++ }
	!/strt/ && (start[$1] != from || !/ int|tr end +[0-9a-f]+ =>/) { ranges++ }
	{ start[$1] = to }
	END { print branches, ranges }')

for ending in "nop.w 1004" "nop*2 1006"; do
	scenario "code runs on into the next file after $ending" <<-END
		unit 0 cid
		image /app 1000
		code .t32 main: nop  nop  ${ending% *}
		image /lib 1008
		code .t32 far: nop  ret
		1 100 exec app
		2 100 mmap /app size=8
		3 100 mmap /lib
		trace 0 cid 100 aarch32 start main E
		9 100 aux
	END
	expect_from profile bolt <<<"F 1000 ${ending#* } 1"
done
