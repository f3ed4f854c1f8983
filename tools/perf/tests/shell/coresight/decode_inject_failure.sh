#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: perf inject that fails leaves no file

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

out=$work/injected

laps()
{
	scenario "$1" <<-END
		file $3
		unit 0
		$(app)
		build-id /other 11
		trace 0 start main
		trace 0 repeat $2 $(lap)
		9 100 aux
	END
}

# with_room BYTES COMMAND...: a write fails beyond that size. Messages go round the limit by a pipe.
with_room()
{
	{ (trap '' XFSZ && exec prlimit --fsize="$1" "${@:2}") 2>&1 >&3 | cat >&2; } 3>&1
}

expect_no_output()
{
	expect_from find "$work" -name 'injected*' </dev/null
	rm -rf "$out"*
}

from_pipe()
{
	perf inject -i - "$@" < <(cat "$data")
}

# A full pipe holds perf inject up until the signal has come.
interrupted()
{
	mkfifo "$work/fifo"
	perf inject -i "$data" --symfs "$work/symfs" --itrace=i1i -o - >"$work/fifo" &
	{ head -c 100000 && kill -INT $! && cat; } <"$work/fifo" >/dev/null
	wait $! || { echo "status $?" >&2 && false; }
}

laps "a disk that fills" 2000 ""
for itrace in "" --itrace=i1i; do
	inject=(perf inject -i "$data" --symfs "$work/symfs" ${itrace:+"$itrace"})
	expect_from "${inject[@]}" -o "$out" </dev/null
	size=$(stat -c %s "$out")
	expect_from with_room "$size" "${inject[@]}" -o "$work/just-fits" </dev/null
	rm "$out"

	expect_refusal "Cannot write $out: File too large" \
		with_room $((size / 2)) "${inject[@]}" -o "$out"
	expect_no_output
	expect_refusal "Failed to write the headers" \
		with_room $((size - 1)) "${inject[@]}" -o "$out"
	expect_no_output
done

title="a link to a full device stays"
ln -s /dev/full "$work/link"
expect_refusal "No space left" on_data inject --itrace=i1i -o "$work/link"
expect_from readlink "$work/link" <<</dev/full

title="a directory, as for --kcore"
mkdir -p "$work/directory/kcore_dir"
cp "$data" "$work/directory/data"
head -c 1000000 /dev/zero >"$work/directory/kcore_dir/kcore"
expect_refusal "Failed to copy kcore" with_room 500000 perf inject -i "$work/directory" -o "$out"
expect_no_output

title="an input that is no recording"
expect_refusal "Removed the incomplete" perf inject -i "$work/symfs/app" -o "$out"
expect_no_output

title="an option that the input does not allow"
expect_refusal "Removed the incomplete|not supported" on_data inject --convert-callchain -o "$out"
expect_no_output

title="a damaged record"
# The header has the offset of the first record at 40. A size of 1 is less than a record's header.
printf '\1\0' | dd of="$data" bs=1 seek=$(($(od -An -tu8 -j40 -N8 "$data") + 6)) conv=notrunc \
	status=none
expect_refusal "Removed the incomplete" on_data inject --itrace=i1i -o "$out"
expect_no_output

laps "a pipe that ends within the trace" 2000 pipe
truncate -s -1000 "$data"
expect_refusal "Removed the incomplete" from_pipe -o "$out"
expect_no_output

laps "Ctrl-C" 20000 ""
expect_refusal "status 252" interrupted
