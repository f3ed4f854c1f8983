#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: ETMv3 and PTM

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# armv7 TITLE UNIT PACKET...: the packets follow an alignment sync.
armv7()
{
	scenario "$1" <<-END
		file version=${version:-2}
		unit 0 $2
		image /app 1000
		code .a32 arm:   nop  blr  b arm		# 1000 1004 1008
		code .t32 thumb: nop  nop.w  nop  nop.w  ret	# 100c 100e 1012 1014 1018
		code .org 1020 .a32 vector: nop  nop  b vector	# 1020 1024 1028
		code fences: .inst f57ff05b  .inst ee070f9a  b fences	# 102c DMB, 1030 CP15DSB
		1 100 exec app
		2 100 mmap /app
		3 100/101 fork 100
		trace 0 $(printf 'bytes %s ' 000000000080 "${@:3}")
		9 100 aux
	END
}

expect_ips()
{
	expect --itrace=i1i -F ip <<<"$(printf '%s\n' "$@")"
}

# An instruction sync at 1008. PTM has an atom for each branch, here two, and ETMv3 one for each
# instruction, here three. Only ETMIDR tells which a unit is.
for version in 0 2; do
	armv7 "PTM, metadata version $version" ptm 080810000020 88
	expect_ips 1008 1000 1004
	armv7 "ETMv3, metadata version $version" etm3 082008100000 8c
	expect_ips 1008 1000 1004
done

ptm_start=080010000020 etm3_start=082000100000
to_thumb=8da0808010 to_arm8=8590808008 irq=91908080481c

expect_call_and_return()
{
	expect_branches <<-END
		tr strt jmp	0 => 1000
		call		1004 => 100c
		return		1018 => 1008
		tr end jmp	1008 => 0
	END
}

armv7 "PTM: A32 calls T32" ptm $ptm_start $to_thumb $to_arm8 80
expect_call_and_return
logged_packets()
{
	on_data script --itrace=d+o | grep -E '^ +[0-9a-f]+: ' | tail -n 2
}
expect_from logged_packets <<<$'11: 85 90 80 80 08\n16: 80'
armv7 "PTM: the return stack" "ptm etmcr=0x20000000" $ptm_start $to_thumb 88
expect_call_and_return
armv7 "PTM: cycle counts, a timestamp and a trigger" "ptm etmcr=0x10001000" \
	${ptm_start}4401 ${to_thumb}04 42810108 0c ${to_arm8}448101 c001
expect_call_and_return
armv7 "ETMv3: A32 calls T32" etm3 $etm3_start 88 $to_thumb 84 90 $to_arm8 84
expect_call_and_return
armv7 "ETMv3: cycle counts, a timestamp and a trigger" "etm3 etmcr=0x10001000" \
	7081012000100000 e0 a4 92 $to_thumb 048101 82 428101 0c 8c $to_arm8 e4
expect_call_and_return

armv7 "PTM: an interrupt within a block" ptm 080d10000020 7213 $irq 80
expect_ips 100c 100e 1012 1020 1024 1028
expect_branches <<END
tr strt jmp	0 => 100c
hw int		1014 => 1020
tr end jmp	1028 => 0
END

armv7 "ETMv3: an interrupt" etm3 08200d100000 8c $irq 88
expect_ips 100c 100e 1012 1020 1024
armv7 "ETMv3: an interrupt that cancels an instruction" etm3 08200d100000 88 84 ${irq%1c}3c 88
expect_ips 100c 100e 1020 1024
# OpenCSD cancels an atom only if it is alone in its packet.
armv7 "ETMv3: the last of several is cancelled" etm3 08200d100000 8c ${irq%1c}3c 88
expect_native --itrace=i1i -F ip <<<$'100c\n100e\n1020\n1024'

armv7 "PTM: context IDs" "ptm etmcr=0xc000" 08201000002064000000 80 6e65000000 80
expect --itrace=i3i -F tid,ip <<<$'100 1028\n101 1028'
armv7 "ETMv3: context IDs" "etm3 etmcr=0xc000" 08640000002020100000 8c 6e65000000 8c
expect --itrace=i3i -F tid,ip <<<$'100 1028\n101 1028'

# 3000 in Gray code is 3684.
for time in "0 e41c" "0x10000000 b817"; do
	armv7 "PTM: a timestamp, with ETMCCER ${time% *}" "ptm timestamps etmccer=${time% *}" \
		082010000020 "42${time#* }" 80
	expect --itrace=i3iT --ns -F time,ip <<<"0.000003000: 1028"
done

armv7 "PTM: memory barriers take no atom" ptm 082c10000020 80
expect_ips 102c 1030 1034
armv7 "PTM: or one each, if ETMCCER says so" "ptm etmccer=0x1000000" 082c10000020 88 80 80
expect_ips 102c 1030 1034 102c
expect_branches <<END
tr strt jmp	0 => 102c
jmp		1034 => 102c
tr end		102c => 0
END

# count_errors PATTERN
count_errors()
{
	on_data script --itrace=e | grep -ci "$1"
}

armv7 "PTM: an overflow" ptm 082010000020 80 080010000040 80
expect_ips 1020 1024 1028 1000 1004
expect_from count_errors overflow <<<1

armv7 "PTM: a packet that is none" ptm 082010000020 80 50 80 000000000080 080010000000 80
expect_ips 1020 1024 1028 1000 1004
expect_from count_errors . <<<1

armv7 "ETMv3: Jazelle cannot be followed" etm3 $etm3_start 88 8180808020 8c $to_arm8 84
expect_ips 1000 1004 1008
expect_from count_errors . <<<1
