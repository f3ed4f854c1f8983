# SPDX-License-Identifier: GPL-2.0
# shellcheck shell=bash
# For the tests of the Branch Record Buffer Extension. Source it with the privilege that the test
# needs, u or k: it skips the test on a machine that cannot run it.

skip()
{
	echo "Skipped: $*"
	exit 2
}

[[ $(uname -m) == aarch64 ]] || skip "BRBE is a feature of arm64"

# The driver shows this file only if it found a buffer. CPUs of different kinds may differ in it.
depths=$(cat /sys/bus/event_source/devices/*/caps/branches 2>/dev/null)
[[ $depths ]] || skip "the CPU has no BRBE, or the kernel no driver for it"

paranoid=$(</proc/sys/kernel/perf_event_paranoid)
if ((EUID)); then
	[[ $1 == u ]] || skip "the kernel's branches and symbols are for root only"
	((paranoid <= 2)) || skip "perf_event_paranoid is $paranoid"
fi

# shellcheck source=../lib/cs_etm_checks.sh
. "$(dirname "${BASH_SOURCE[0]}")/cs_etm_checks.sh"

# Samples in user space spare perf script the time to read the kernel's symbols.
event=cycles:$1
script_options=()

# record_branches FILTER COMMAND...
record_branches()
{
	title=$1
	rm -f "$data"
	perf record -o "$data" --no-buildid --no-bpf-event -e "$event" -c 1000003 \
		--branch-filter "$1,save_type" -- "${@:2}" >"$work/log" 2>&1 ||
		fail "perf record failed: $(<"$work/log")"
}

record_syscalls()
{
	record_branches "$1" perf bench syscall basic --loop 50000
}

# read_branches brstack|brstacksym
# Fills $branches with a line for each: SAMPLE FROM TO TYPE CYCLES, a sample's newest first.
# A demangled name could have spaces in it.
branches=$work/branches
read_branches()
{
	perf script -i "$data" "${script_options[@]}" --no-demangle -F "$1" 2>"$work/log" | awk '{
		for (i = 1; i <= NF; i++) {
			split($i, part, "/")
			print NR, part[1], part[2], part[7], part[6]
		}
	}' >"$branches" || fail "perf script failed: $(<"$work/log")"
	[[ -s $branches ]] || fail "no branch was recorded"
}

# distinct PROGRAM: what this awk program prints of the branches, sorted and with no repeats.
distinct()
{
	awk '{ sample = $1; from = $2; to = $3; type = $4; cycles = $5 }
	     function name(place) { sub(/\+0x.*/, "", place); return place }
	     function in_kernel(address) { return length(address) == 18 && address ~ /^0xff/ }
	     '"$1" "$branches" | sort -u
}

expect_none()
{
	expect_from distinct "$1" </dev/null
}

# The branches of "perf test -w brstack". The other functions' conditional ones are left out: a
# stack protector adds some, and the one that ends the loop is taken only once.
workload_branches()
{
	distinct 'from ~ /^brstack/ && to ~ /^brstack/ && (type != "COND" || from ~ /_bench/) {
		print type, name(from), name(to)
	}'
}

# What its source says they are. expected_branches TYPE... gives those types alone.
expected_branches()
{
	grep -E "^($(IFS='|' && echo "$*")) " <<-END
		CALL brstack brstack_bench
		CALL brstack_bench brstack_bar
		CALL brstack_bench brstack_foo
		CALL brstack_foo brstack_bar
		COND brstack_bench brstack_bench
		IND_CALL brstack_bench brstack_foo
		RET brstack_bar brstack_bench
		RET brstack_bar brstack_foo
		RET brstack_bench brstack
		RET brstack_foo brstack_bench
		UNCOND brstack brstack
	END
}

# The driver filters again what it reads, so only a full stack shows that the hardware filtered.
expect_full_stack()
{
	local deepest

	checks=$((checks + 1))
	deepest=$(distinct '++count[sample] > most { most++ } END { print most + 0 }')
	grep -qx "$deepest" <<<"$depths" || fail "the deepest stack has $deepest of $depths records"
}
