#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# BRBE: the same branch stacks as from the trace (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

grep -qs . /sys/bus/event_source/devices/*/caps/branches || skip "the CPU has no BRBE"
hash python3 2>/dev/null || skip "there is no Python"
need_kcore

# The two overflow together. The first has BRBE's stack, and L gives the second one.
record "system calls" -e cs_etm/branch_type=no/uk --kcore -m ,16M \
	-e '{cycles/period=307/u,cycles/period=307,branch_type=no/u}' \
	--branch-filter any,u,k,save_type,priv -- alternate 10
expect_from on_data inject --itrace=TL256 -o "$work/injected" </dev/null

# No perf command prints the privilege level, so this reads the file.
cat >"$work/compare.py" <<'END'
import struct, sys

def stack(words):
    """The entries end the sample, after their count and an index."""
    count = next(n for n in range((len(words) - 2) // 3, -1, -1) if words[-3 * n - 2] == n)
    entries = words[len(words) - 3 * count:]
    return [(entries[i], entries[i + 1], entries[i + 2] >> 20 & 15, entries[i + 2] >> 30 & 7)
            for i in range(0, len(entries), 3)]

def samples(file):
    at, size = struct.unpack_from("QQ", file, 40)
    end = at + size
    while at < end:
        kind, _, size = struct.unpack_from("IHH", file, at)
        if kind == 9:
            words = struct.unpack_from(f"{size // 8 - 1}Q", file, at + 8)
            yield words[0], words[1:3], stack(words)
        at += size

found = list(samples(open(sys.argv[1], "rb").read()))
seen = set()
for (first, place, own), (second, same_place, given) in zip(found, found[1:]):
    # An interrupt that came late, in the kernel, has its address hidden, and so has no place.
    if first >= second or place != same_place or not place[0]:
        continue
    # For the source of a system call, BRBE has the return address and we have the SVC.
    own = [(entry[0] - 4 * (entry[2] == 7), *entry[1:]) for entry in own]
    # BRBE freezes at the overflow, and the trace goes on until the interrupt.
    if any(given[skid:skid + len(own)] == own for skid in range(len(given))):
        seen.update(entry[2:] for entry in own)
    elif own:
        print("differs:", *(["%x %x %d %d" % entry for entry in s[:8]] for s in (own, given)))
for name, kind in ("COND", 1), ("CALL", 4), ("RET", 6):
    print(name, *(level for level, n in (("user", 1), ("kernel", 2)) if (kind, n) in seen))
print("ERET", "user" * ((11, 1) in seen))
END
expect_from python3 -IS "$work/compare.py" "$work/injected/data" <<END
COND user kernel
CALL user kernel
RET user kernel
ERET user
END
