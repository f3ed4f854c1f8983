#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: kernels, modules, guests, the vDSO and build IDs

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

text=ffff800080000000 low=ffff80007a000000
vmlinux="image /vmlinux $text
code _text: nop  blr  switch_to: isb  ret  leave: eret
3 -1/0 mmap /vmlinux kernel as=[kernel.kallsyms]_text"

# put SIZE VALUE...: little-endian numbers.
put()
{
	local value i byte

	for value in "${@:2}"; do
		for ((i = 0; i < $1; i++)); do
			printf -v byte '\\x%02x' $((value >> 8 * i & 255))
			printf %b "$byte"
		done
	done
}

# section NAME TYPE FLAGS OFFSET SIZE LINK ALIGN ENTRY-SIZE
section()
{
	put 4 "$1" "$2"
	put 8 "$3" 0 "$4" "$5"
	put 4 "$6" $(($2 == 2))
	put 8 "$7" "$8"
}

# An object with a build ID of 11s. In .head are three returns. After it comes .text, aligned to 16,
# whose function "work" is two NOPs and a return.
object()
{
	local nop=0xd503201f ret=0xd65f03c0

	printf '\177ELF\2\1\1\0\0\0\0\0\0\0\0\0'
	put 2 1 183 1 0
	put 8 0 0 240
	put 2 0 0 64 0 0 64 6 5
	put 4 $nop $nop $ret $ret $ret $ret
	put 4 0 0 0 0 0 0 48 0x20012 0 0 12 0
	put 4 4 20 3 0x554e47 0x11111111{,,,,}
	printf '\0.head\0.text\0.note.gnu.build-id\0.symtab\0.strtab\0work\0'
	put 1 0{,,,,,,,,,,,,,,}
	section 0 0 0 0 0 0 0 0
	section 1 1 6 76 12 0 4 0
	section 7 1 6 64 12 0 16 0
	section 13 7 2 136 36 0 4 0
	section 32 2 0 88 48 5 8 24
	section 40 3 0 172 53 0 1 0
}

for clock in timestamps "" "timestamps physical-time"; do
	timing=${clock:-no timestamps} ts=${clock:+ts 100}

	for host in "el1 cid" "el2 vmid" "el2 cid"; do
		el=${host% *} id=${host#* }

		scenario "a switch in a kernel at $el, by $id ($timing)" <<-END
			unit 0 $id $clock
			$(app)
			$vmlinux
			image /other 1000
			code other: ret
			4 200 exec other
			5 200 mmap /other
			trace 0 $id 100 start sys $ts svc sys+8 $el enter switch_to E
			150 200 switch-in other=100
			trace 0 $id 200 context ${clock:+ts 200} E to leave E eret el0 enter 1000 E
			900 200 aux
		END
		expect --itrace=i1i -F comm,ip,sym,dso <<-END
			app	1020 sys (/app)
			app	1024 sys (/app)
			app	ffff800080000008 switch_to ([kernel.kallsyms])
			other	ffff80008000000c switch_to ([kernel.kallsyms])
			other	ffff800080000010 leave ([kernel.kallsyms])
			other	1000 other (/other)
		END
	done

	scenario "the idle thread and an unknown one in the kernel ($timing)" <<-END
		unit 0 cid $clock
		$vmlinux
		trace 0 el1 cid 0 start leave $ts E cid 777 on leave E
		900 0 aux
	END
	expect --itrace=i1ie -F comm,tid,ip,sym <<-END
		swapper	0 ffff800080000010 leave
		:777	777 ffff800080000010 leave
	END

	scenario "a module below the kernel's text ($timing)" <<-END
		unit 0 cid $clock
		$(app)
		$vmlinux
		image /lib/modules/low.ko $low relocatable
		code in_module: nop  ret
		4 -1/0 mmap /lib/modules/low.ko kernel
		trace 0 el1 cid 100 start _text $ts E to in_module E to leave E
		900 100 aux
	END
	expect --itrace=i1i -F ip,sym <<-END
		$text _text
		ffff800080000004 _text
		$low in_module
		ffff80007a000004 in_module
		ffff800080000010 leave
	END

	scenario "the vDSO ($timing)" <<-END
		unit 0 cid $clock
		$(app)
		image /vdso 7000
		code gettime: nop  ret
		build-id [vdso] 22
		3 100 mmap /vdso as=[vdso] at=6000 size=0x2000 offset=0
		trace 0 cid 100 start stub $ts E to gettime E
		900 100 aux
	END
	cache=$work/symfs/.debug/.build-id/22/$(printf '22%.0s' {1..19})
	mkdir -p "$cache" && mv "$work/symfs/vdso" "$cache"
	expect --itrace=i1ie -F ip,dso <<-END
		1030 (/app)
		7000 ([vdso])
		7004 ([vdso])
	END

	for map in recorded unrecorded; do
		scenario "a guest kernel at the host's addresses, $map ($timing)" <<-END
			unit 0 vmid $clock
			image /guest $text
			code guest_text: nop*3  ret
			$([[ $map == unrecorded ]] ||
				echo "0 0 mmap /guest guest as=[guest.kernel.kallsyms]_text")
			$(app)
			$vmlinux
			trace 0 el2 vmid 100 start leave $ts E eret \
				el1 enter $text irq ffff800080000008
			trace 0 el2 enter switch_to+4 E
			900 100 aux
		END
		expect --itrace=i1i -F ip,sym --guestvmlinux "$work/symfs/guest" <<-END
			ffff800080000010 leave
			$text guest_text
			ffff800080000004 guest_text
			ffff80008000000c switch_to
		END
	done
	expect --itrace=i1i -F ip,sym <<-END
		ffff800080000010 leave
		ffff80008000000c switch_to
	END
	expect_message "Guest code"
done

scenario "a module whose .text is not first" <<END
unit 0 cid
$(app)
$vmlinux
4 -1/0 mmap /late.ko kernel at=$low size=0x1000
trace 0 el1 cid 100 start ffff80007a000010 E
900 100 aux
END
object >"$work/symfs/late.ko"
expect --itrace=i1ie -F ip,sym,symoff <<END
ffff80007a000010 work+0x0
ffff80007a000014 work+0x4
ffff80007a000018 work+0x8
END

# build PATH ID MMAP-OPTIONS TRACE [MODE]: the recording says that the object had that ID.
build()
{
	scenario "$1, recorded with build ID $2" <<-END
		unit 0 cid
		$(app)
		$vmlinux
		build-id $1 $2 ${5:-}
		4 $3 size=0x1000 ${5:-}
		trace 0 cid 100 $4 E
		900 100 aux
	END
	object >"$work/symfs$1"
}

for id in 11 33; do
	build /lib.so $id "100 mmap /lib.so at=8000 offset=64" "start 8008"
	expect --itrace=i1i -F ip <<<"$([[ $id == 33 ]] || echo 8008)"
	[[ $id == 11 ]] || expect_message "lib.so is not the build that ran"

	build /mod.ko $id "-1/0 mmap /mod.ko at=$low" "el1 start $low" kernel
	expect --itrace=i1i -F ip <<<"$([[ $id == 33 ]] || echo $low)"
	[[ $id == 11 ]] || expect_message "Failed to get instruction"
done

scenario "-k with --symfs, and a kernel that was moved at boot" <<END
unit 0 cid
$(app)
$vmlinux at=ffffa00080000000
trace 0 el1 cid 100 start ffffa00080000010 E
900 100 aux
END
mv "$work/symfs/vmlinux" "$work/symfs/built"
expect --itrace=i1i -F ip </dev/null
expect_message "Failed to get instruction"
expect --itrace=i1ie -F ip,sym -k "$work/symfs/built" <<<"ffffa00080000010 leave"
