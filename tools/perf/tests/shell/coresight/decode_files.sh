#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight decoding: piped, cut, damaged and large files

# shellcheck source=../lib/cs_etm_synth.sh
. "$(dirname "$0")/../lib/cs_etm_synth.sh"

# What the three fragments of three_buffers ran.
ran=$(printf '%s\n' 1000 1004 1010 1030)

# three_buffers TITLE FILE_OPTIONS UNIT_OPTIONS [FIRST_AUX SECOND_AUX THIRD_AUX COPY_OPTIONS]
three_buffers()
{
	scenario "$1" <<-END
		file $2
		unit 0 $3
		$(app)
		trace 0 start main E
		7 100 aux ${4:-}
		copy
		round
		trace 0 start main+10 E
		8 100 aux ${5:-}
		copy ${7:-}
		round
		trace 0 start stub E
		9 100 aux ${6:-}
		copy ${7:-}
	END
}

expect_all()
{
	expect --itrace=i1i -F ip <<<"$ran"
}

instructions()
{
	perf script -i "$1" --symfs "$work/symfs" --itrace=i1i -F ip
}

# piped COMMAND...: its input is the recording, from a pipe that cannot seek.
piped()
{
	"$@" < <(cat "$data")
}

injected()
{
	perf inject -i - -o - --symfs "$work/symfs" "$@" | instructions -
}

dumped_atoms()
{
	perf script -i "$1" -D | grep -c I_ATOM
}

# The offset in the recording of the last match of a Perl pattern.
offset_of()
{
	grep -obUaP "$1" "$data" | tail -n 1 | cut -d: -f1
}

overwrite()
{
	printf '%b' "$2" | dd of="$data" bs=1 seek="$1" conv=notrunc status=none
}

for format in pipe "pipe compressed"; do
	three_buffers "from standard input: $format" "$format" ""
	expect_from piped instructions - <<<"$ran"
	expect_no_message
	expect_from piped injected --itrace=i1i <<<"$ran"
	expect_from piped injected <<<"$ran"
	expect_from piped dumped_atoms - <<<3
done

TMPDIR=$work/nowhere expect_refusal "temporary file.*No such" piped instructions -

for format in compressed bare-index killed "killed compressed"; do
	three_buffers "decoding, dumping and injecting: $format" "$format" ""
	expect_all
	if [[ $format == killed* ]]; then expect_message "cut short"; else expect_no_message; fi
	expect_from dumped_atoms "$data" <<<3
	for itrace in "" --itrace=i1i; do
		rm -f "$work/injected"
		expect_from on_data inject $itrace -o "$work/injected" </dev/null
		expect_from instructions "$work/injected" <<<"$ran"
	done
done

three_buffers "a directory" "" ""
mv "$data" "$work/data"
mkdir -p "$data/kcore_dir"
mv "$work/data" "$data"
expect_all
expect_from dumped_atoms "$data" <<<3

for sink in "" raw; do
	for overlap in 16 32 4096; do
		three_buffers "${sink:-formatted} snapshots that overlap by $overlap" snapshot \
			"$sink" "" "" "" overlap=$overlap
		expect_all
		expect_no_message
	done

	for missing in unrecorded ,unrecorded ,,unrecorded unrecorded,unrecorded,unrecorded; do
		IFS=, read -ra aux <<<"$missing"
		three_buffers "${sink:-formatted} trace with AUX records $missing" "" "$sink" \
			"${aux[@]}"
		expect_all
	done

	scenario "two ${sink:-formatted} snapshots, with a wrap between them" <<-END
		file snapshot
		unit 0 $sink
		$(app)
		trace 0 start main E
		7 100 aux
		copy
		trace 0 start main repeat 300 $(lap)
		trace 0 start main+10 E start stub E
		9 100 aux
		copy last=256
	END
	expect_all
	expect_message "Lost trace data|mid-stream"
done

# The cut leaves the last fragment's sync and trace info, and none of its code.
three_buffers "a pipe that ends within the trace" pipe raw
truncate -s $(($(offset_of '\x00{11}\x80') + 15)) "$data"
expect_from piped instructions - <<<"${ran%$'\n'*}"
expect_message "cut short"

# A longer part of a file never gives less, and what it gives is the start of what ran. Once it
# gives anything, perf succeeds. The step is odd, so as to meet every alignment.
cut_step=197
[[ ! ${PERF_TEST_CS_ETM_THOROUGH:-} ]] || cut_step=13
expect_any_cut()
{
	local size length status found before=

	size=$(stat -c %s "$data")
	for length in $(seq 0 "$cut_step" $((size - 1))) "$size"; do
		head -c "$length" "$data" >"$work/cut"
		instructions "$work/cut" >"$work/found" 2>"$work/stderr"
		status=$?
		squeeze found <"$work/found"
		if ((status >= 124 && status <= 192)) || [[ $found && $status != 0 ]]; then
			fail "status $status at $length of $size bytes: $(<"$work/stderr")"
			return
		elif [[ $ran != "$found"* || $found != "$before"* ]]; then
			fail "at $length of $size bytes, \"$found\" follows \"$before\""
			return
		fi
		# A pipe that ends between records is a whole one.
		[[ $1 == pipe || ! $found || $length == "$size" ]] || expect_message "cut short"
		before=$found
	done
	expect_from echo "$before" <<<"$ran"
}

for format in "" compressed "killed compressed" pipe; do
	three_buffers "cut at any length: ${format:-file}" "$format" ""
	expect_any_cut "$format"
done

expect_samples_alone()
{
	expect_from on_data script --no-itrace -F ip,sym <<<"1000 main"
	expect_no_message
	expect_from on_data report --no-itrace --stdio --quiet -F sample,sym <<<"1 [.] main"
}

# with_sample TITLE FILE_OPTIONS: the sample follows the trace.
with_sample()
{
	scenario "$1" <<-END
		file $2
		unit 0 ete raw
		$(app)
		trace 0 start stub E
		8 100 aux
		copy
		9 100 sample main
	END
}

for format in "" pipe; do
	with_sample "--no-itrace on damaged trace: ${format:-file}" "$format"
	overwrite $(($(offset_of '\x00{11}\x80') + 12)) '\x00\x55'
	expect --itrace=i1i -F ip <<<1000
	# OpenCSD passes over whatever comes before the trace info.
	expect_from on_data script --itrace=i1i -F ip <<<1000
	expect_message "Bad packet"
	expect_samples_alone

	with_sample "--no-itrace on damaged metadata: ${format:-file}" "$format"
	overwrite "$(offset_of '\x50{8}')" '\xff'
	expect_refusal "damaged" on_data script
	expect_samples_alone
done

tally()
{
	instructions "$data" | sort | uniq -c
}

scenario "100,000 fragments, each in a buffer of its own" < <(
	echo unit 0
	app
	seq 10 100009 | sed 's/.*/trace 0 start main E\n& 100 aux\ncopy\nround/')
expect_from tally <<END
100000 1000
100000 1004
END
