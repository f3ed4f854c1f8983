# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the CoreSight tests that record. Documentation/testing.md shows its use.

# shellcheck source=../lib/cs_etm_checks.sh
. "${BASH_SOURCE[0]%/*}/cs_etm_checks.sh"

pmu=/sys/bus/event_source/devices/cs_etm

# The perf on PATH is under test. One without our workloads has to borrow them.
workload_perf=$(command -v "${PERF_TEST_CS_ETM_WORKLOADS:-perf}")

skip()
{
	echo "[Skip] $1"
	trap 'rm -rf "$work"' EXIT
	exit 2
}

[[ -d $pmu ]] || skip "there is no cs_etm PMU"
perf check feature -q libopencsd || skip "perf was built without CORESIGHT=1"
((EUID == 0)) || skip "tracing CPUs and the kernel needs root"

mapfile -t cpus < <(find "$pmu/" -maxdepth 1 -name 'cpu[0-9]*' | sed 's/.*cpu//' | sort -n)
((${#cpus[@]})) || skip "no CPU has a trace unit"

# need_id_bits REGISTER MASK WHAT: skips unless the first CPU's trace unit has one of the bits.
need_id_bits()
{
	local file=$pmu/cpu${cpus[0]}/trcidr/$1

	if [[ ! -r $file ]] || ! (($(<"$file") & $2)); then
		skip "the trace unit has no $3"
	fi
}

need_kcore()
{
	[[ -r /proc/kcore ]] || skip "patched kernel code can be read only from /proc/kcore"
}

# record_to FILE OPTION... -- PROGRAM ARG...: traces a program of cs_etm_known, without perf's
# start and end. It begins on the CPU $home, by default the first that has a trace unit.
record_to()
{
	local file=$1 options=() fifos=fifo:$work/control,$work/ack

	while shift && [[ $1 != -- ]]; do
		options+=("$1")
	done
	rm -f "$work/control" "$work/ack"
	mkfifo "$work/control" "$work/ack"
	timeout 120 perf record -o "$file" --no-bpf-event -D -1 --control "$fifos" "${options[@]}" \
		-- taskset -c "${home:-${cpus[0]}}" \
		"$workload_perf" test --record-ctl "$fifos" -w cs_etm_known "${@:2}"
}

# record TITLE OPTION... -- PROGRAM ARG...: makes the recording that the next checks read.
record()
{
	title=$1
	rm -rf "$data"
	if ! record_to "$data" "${@:2}" >"$work/output" 2>"$work/stderr"; then
		fail "perf record failed: $(<"$work/stderr")"
		exit
	fi
}

on_data()
{
	timeout 120 perf "$1" -i "$data" "${@:2}"
}

# steps FORMAT [ARG...]: a line for each call to a step_*() function, with COMM, TID, CPU and STEP
# replaced in FORMAT. Trace errors are printed too, so no expected output matches with one.
steps()
{
	on_data script --itrace=ce -F comm,tid,cpu,flags,ip,addr,sym "${@:2}" | awk -v format="$1" '
		/trace error/ { print }
		$4 == "call" && sub(/^step_/, "", $NF) {
			line = format
			sub("COMM", $1, line)
			sub("TID", $2, line)
			sub("CPU", substr($3, 2) + 0, line)
			sub("STEP", $NF, line)
			print line
		}'
}

# repeat COUNT LINE...
repeat()
{
	local i

	for ((i = 0; i < $1; i++)); do
		printf '%s\n' "${@:2}"
	done
}

# The steps of the program "calls", with each run of whole laps as "N laps".
laps()
{
	steps STEP | awk '
		function flush() {
			if (count) print count, "laps"
			printf "%s", lap
			count = lap = ""
		}
		$0 == "both" { if (lap) flush(); lap = "both\n"; next }
		$0 == "left" && lap == "both\n" { lap = lap "left\n"; next }
		$0 == "right" && lap == "both\nleft\n" { count++; lap = ""; next }
		{ flush(); print }
		END { flush() }'
}

# expect_laps COUNT [COMMAND...]: the recording has the whole of "calls COUNT".
expect_laps()
{
	expect_from "${@:2}" laps <<-END
		first
		$1 laps
		last
	END
}

# expect_that DESCRIPTION ARITHMETIC
expect_that()
{
	checks=$((checks + 1))
	(($2)) || fail "$1: not $2"
}

# count_packets PATTERN: how many in the recording have a name that matches.
count_packets()
{
	on_data script -D --itrace=e | grep -Ec "Idx:.*$1"
}
