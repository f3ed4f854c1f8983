#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: an arm64 file on any architecture

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

dumped()
{
	on_data "$1" -D | sed -En "s/$2/\1/p"
}

# expect_registers SAMPLES FIELDS
expect_registers()
{
	local command itrace

	for itrace in --itrace=e --no-itrace; do
		expect_from on_data script $itrace -F "$2" < <(
			yes "ABI:2 x0:0x0 lr:0x1e sp:0x1f pc:0x20" | head -n "$1")
	done
	for command in script report; do
		expect_from dumped $command '^\.{4} (\w+) +0x[0-9a-f]{16}$' < <(
			yes $'x0\nlr\nsp\npc' | head -n $(($1 * 4)))
	done
}

for format in "" pipe killed compressed; do
	scenario "registers with maps, with none and after exec: ${format:-file}" <<-END
		file $format
		unit 0
		$(app)
		3 100 sample main
		4 0 sample main
		5 200 sample main
		6 200/201 sample main
		7 100 exec other
		8 100 sample 9000
	END
	# A file must name the type of event that has the field, and a pipe cannot.
	type=sw:
	[[ $format != pipe ]] || type=
	expect_registers 5 ${type}uregs

	scenario "branch types: ${format:-file}" <<-END
		file $format branch-stack
		unit 0
		$(app)
		3 100 sample main
	END
	expect_from on_data script -F brstack <<<"0x1000/0x1000/-/-/-/0/ARM64_FIQ/-"
	expect_from dumped script '.* (ARM64_\w+|ARCH_[0-9]).*' <<<ARM64_FIQ

	# The code is 0x1000 bytes into its file.
	scenario "offsets in files: ${format:-file}" <<-END
		file $format
		unit 0
		$(app)
		3 100 mmap /app at=7f0000
		trace 0 start 7f0000 EE
		9 100 aux
	END
	expect --itrace=b -F ip,addr,dsoff <<-END
		0 ([unknown]) => 7f0000 (/app+0x1000)
		7f0004 (/app+0x1004) => 7f0018 (/app+0x1018)
		7f001c (/app+0x101c) => 0 ([unknown])
	END
done

scenario "an x86 file has the path of the program" <<END
unit 0
$(app)
3 100 sample main
4 100/101 sample main
END
printf '\x3e' | dd of="$work/symfs/app" bs=1 seek=18 conv=notrunc status=none
expect_registers 2 sw:uregs
