# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the CoreSight tests that record and must know every instruction, and its line of source.

# shellcheck source=cs_etm_record.sh
. "${BASH_SOURCE[0]%/*}/cs_etm_record.sh"

[[ $(uname -m) == aarch64 ]] || skip "the program is for arm64"
hash as ld 2>/dev/null || skip "there is no assembler or no linker"

# build_nest LAPS MILLISECONDS DIVISIONS: $work/nest, in which _start calls outer and that calls
# inner. It makes at least so many laps, for at least so long. A lap is 13 instructions and the
# divisions, which take time and make no trace; 8 come before the first lap and 3 after the last.
build_nest()
{
	cat >"$work/nest.s" <<-END
		inner:	add x22, x22, #1
			.fill $3, 4, 0x9ac10841
			ret
		outer:	mov x20, x30
			bl inner
			mov x30, x20
			ret
		_start:	mrs x0, cntfrq_el0
			mov x1, #$2
			mul x0, x0, x1
			mov x1, #1000
			udiv x0, x0, x1
			mrs x21, cntvct_el0
			add x21, x21, x0
			mov x22, #0
		1:	bl outer
			mrs x0, cntvct_el0
			mov x3, #$1
			cmp x22, x3
			ccmp x0, x21, #0, hs
			nop
			b.lo 1b
			mov x0, #0
			mov x8, #93
			svc #0
		.global _start
		.type inner, %function; .size inner, outer - inner
		.type outer, %function; .size outer, _start - outer
		.type _start, %function; .size _start, . - _start
	END
	as -g -o "$work/nest.o" "$work/nest.s" && ld --build-id -o "$work/nest" "$work/nest.o" ||
		exit
}

# record_nest TITLE OPTION...
record_nest()
{
	title=$1
	rm -rf "$data"
	if ! timeout 120 perf record -o "$data" --no-bpf-event "${@:2}" -- "$work/nest" \
		2>"$work/stderr"; then
		fail "perf record failed: $(<"$work/stderr")"
		exit
	fi
}
