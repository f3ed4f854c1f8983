#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: generated code (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

[[ $(uname -m) == aarch64 ]] || skip "the generated code is for arm64"

inject()
{
	expect_from on_data inject --jit -o "$work/injected" </dev/null
	mv "$work/injected" "$data"
}

jumps()
{
	on_data script --itrace=be -F flags,ip,addr,sym,symoff |
		awk '/trace error/ { print } $1 == "jmp" && $3 ~ /^version/ { print $3, $NF }'
}

record "three versions at one address" -e cs_etm//u -- jit "$work"
inject
expect_from jumps <<END
version_2+0x8 step_left+0x0
version_2+0x8 step_right+0x0
version_5+0x14 step_left+0x0
version_5+0x14 step_right+0x0
version_1+0x4 step_left+0x0
version_1+0x4 step_right+0x0
END

python3 -IS -c 'import sys; sys.exit(sys.version_info < (3, 13))' 2>/dev/null ||
	skip "there is no Python that writes a jitdump"

# Python generates a trampoline for each function, at its first call.
cat >"$work/job.py" <<END
import os
def tell(word):
    with open("$work/control", "w") as control, open("$work/ack") as ack:
        print(word, file=control, flush=True)
        ack.readline()
def leaf(): pass
def fork(): leaf(); leaf()
print(os.getpid())
tell("enable")
for _ in range(3): fork()
tell("disable")
END

trampolines()
{
	on_data script --itrace=cre -F flags,ip,sym | awk -F '[ :]+' '/trace error/ { print }
		$4 == "py" && $5 ~ /^(leaf|fork)$/ { print $2, $5 }'
}

# shellcheck disable=SC2034 # fail() prints it
title=Python
rm "$data"
pid=$(timeout 120 perf record -o "$data" -k mono -e cs_etm//u --no-bpf-event -D -1 \
	--control "fifo:$work/control,$work/ack" -- python3 -IS -X perf_jit "$work/job.py" \
	2>"$work/stderr") || fail "perf record failed: $(<"$work/stderr")"
inject
expect_from trampolines < <(repeat 3 "call fork" "call leaf" "return leaf" "call leaf" \
	"return leaf" "return fork")

# Python has no option for the directory of its files.
rm -f "/tmp/jit-$pid.dump" "/tmp/perf-$pid.map" "/tmp/jitted-$pid"-*.so
