#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight command: import, and coverage as blocks

# shellcheck source=../lib/cs_etm_command.sh
. "$(dirname "$0")/../lib/cs_etm_command.sh"

# put HEX...
put()
{
	printf '%b' "$(tr -d ' ' <<<"$*" | sed 's/../\\x&/g')"
}

# frames ID HEX...: an ID, and then six bytes, each after another ID, and two of padding.
frames()
{
	local bytes

	fold -w 12 <<<"$(tr -d ' ' <<<"${*:2}")" | while read -r bytes; do
		while ((${#bytes} < 12)); do bytes+="70"; done
		put "${bytes//??/$(printf %02x $(($1 * 2 + 1)))&}" 01 00 01 00
	done
}

sync="0000000000000000000000 80 0100 04"
mkdir -p snap/mem
# After four bytes that are not its own: nop, bl to the ret, b to the start, ret.
put ffffffff 1f2003d5 02000094 feffff17 c0035fd6 >snap/mem/code.bin
# At 1000 in EL1: EE, back to 1008, E. And at ffff000000001008: EE.
frames 16 "$sync 85 0008000000000000 31 db 95 02 f7" >snap/first.bin
frames 32 "ffffffffffff" >snap/second.bin
frames 16 "f7" >>snap/second.bin
put "$sync 85 020800000000ffff 31 db" >snap/raw.bin

# source_ini NAME TYPE ID
source_ini()
{
	printf '%s\n' "[device]" "name=$1" class=trace_source "type=$2" location=address:0x"$3" \
		"[regs]" "TRCCONFIGR(0x004)=0x80" "TRCTRACEIDR(id:16,size:32)=$3" \
		TRCIDR0=0x28000ea1 TRCIDR1=0x4100f403 TRCIDR2=0x488
}

# core_ini NAME ADDRESS
core_ini()
{
	printf '%s\n' "[device]" "name=$1" class=core "[dump0]" file=mem/code.bin \
		"address=$2" offset=4
}

source_ini etm_0 ETM4.2 16 >snap/etm_0.ini
source_ini ete_1 ETE 17 >snap/ete_1.ini
core_ini cpu_0 0x1000 >snap/cpu_0.ini
core_ini cpu_1 0xffff000000001000 >snap/cpu_1.ini
printf '%s\n' "[snapshot]" version=1.0 "[device_list]" device0=cpu_0.ini device1=cpu_1.ini \
	device2=etm_0.ini device3=ete_1.ini "[trace]" metadata=trace.ini >snap/snapshot.ini
printf '%s\n' "[trace_buffers]" buffers=buffer0,buffer1 \
	"[buffer0]" name=etb file=first.bin,second.bin format=coresight \
	"[buffer1]" name=trbe file=raw.bin format=source_data \
	"[source_buffers]" "etm_0(stream:1)=trbe" etm_0=etb ete_1=trbe \
	"[core_trace_sources]" cpu_0=etm_0 cpu_1=@address:0x17 >snap/trace.ini

first=$(printf '[000] %s\n' 1000 1004 100c 1008 1000 1004)
second=$(printf '[001] ffff00000000%s\n' 1008 1000 1004)

# imported DIRECTORY ARG...
imported()
{
	perf coresight import -o out "$@" && perf script -i out --itrace=i1ie -F cpu,ip
}

piped()
{
	perf coresight import -o - snap | perf script -i - --itrace=i1ie -F cpu,ip
}

title="a snapshot"
expect_from imported snap <<<"$first"$'\n'"$second"
expect_no_message
expect_from piped <<<"$first"$'\n'"$second"
expect_from imported snap/snapshot.ini --cpu 1 <<<"$second"
expect_from perf report -i out.old --stdio -q --itrace=i1i -F sample,sym \
	<<<$'6 [.] code.bin\n3 [k] code.bin'
expect_from perf coresight timeline -i out.old --format folded --cpu 0 -o - <<END
snapshot;0x1000 5
snapshot;0x1000;0x100c 1
END

# Offsets in the dump's ELF file, where its code is at 80.
blocks()
{
	perf coresight coverage -i out.old --format drcov --cpu 0 -o covered
	head -n 4 covered | sed -n 3p
	sed -n 5,6p covered | cut -d, -f1,2,5
	tail -c 24 covered | od -An -tx2 -w8
}
expect_from blocks <<END
Module Table: version 2, count 1
0, 0x0000000000000f80, /snapshot/code.bin@1000
BB Table: 3 bbs
0080 0000 0008 0000
0088 0000 0004 0000
008c 0000 0004 0000
END
expect_refusal "Compile with -g" perf coresight coverage -i out.old --format lcov -o lines

scenario "code from an ELF file" <<END
unit 0
image /vmlinux ffff000000001000
code _text: nop  bl leaf  b _text
code leaf: ret
image /firmware 1000
code reset: nop  bl idle  b reset
code idle: ret
END
cp -r snap bare
sed -i '/dump0/,$d' bare/cpu_?.ini
expect_from perf coresight import -o bare.data -k symfs/firmware --cpu 0 bare </dev/null
expect_from perf report -i bare.data --stdio -q --itrace=i1i -F sample,sym \
	<<<$'5 [.] reset\n1 [.] idle'
expect_from perf coresight import -o bare.data -k symfs/vmlinux --cpu 1 bare </dev/null
expect_message "has no build ID, so give -k"
expect_from perf report -i bare.data -k symfs/vmlinux --stdio -q --itrace=i1i -F sample,sym \
	<<<"3 [k] _text"

# retyped SED-SCRIPT: a copy with that done to each .ini file.
retyped()
{
	rm -rf typed && cp -r snap typed && sed -Ei "$1" typed/*.ini && imported typed
}

for script in 's/$/\r/; 1s/^/\xef\xbb\xbf/; s,mem/,mem\\,' 's/.*/\U&/; s/$/#why/' \
	      's/[]=,(:[]/ \t& /g; s/$/ ; why\n# and\n/' \
	      's/=(.*)/="\1"/; $!{H;d}; x; G; s/\n/\r/g'; do
	title="typed: $script"
	expect_from retyped "$script" <<<"$first"$'\n'"$second"
done

title="a core with two sources"
expect_from retyped 's/^cpu_1=/cpu_0=/
	s/^address=0x1000/&\noffset=4\n[dump1]\nfile=mem\/code.bin\naddress=0xffff000000001000/' \
	<<<"$first"$'\n'"${second//001]/002]}"
expect_message "Core 0 has trace with other settings too, which becomes CPU 2"

title="mistakes"
expect_from retyped 's/^cpu_1=/cpu_9=/' <<<"$first"
expect_message "trace.ini:[0-9]*: There is no core cpu_9"
rm out out.old
expect_refusal "etm_0.ini:9: 28000ea1 is not a number" retyped 's/0x28000ea1/28000ea1/'
expect_refusal "etm_0.ini has no TRCIDR2 in .regs." retyped '/TRCIDR2/d'
expect_refusal "trace.ini:5: Cannot read .*third.bin" retyped 's/second.bin/third.bin/'
expect_refusal "snapshot.ini:2: This is neither" retyped 's/version=/version /'
expect_refusal "Only version 1.0" retyped 's/version=1.0/version=2.0/'
expect_refusal "must be coresight or source_data" retyped 's/=coresight/=dstream/'
expect_refusal "No such core" imported snap --cpu 5
expect_no_output
