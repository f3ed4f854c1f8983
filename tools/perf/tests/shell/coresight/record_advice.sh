#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# CoreSight recording: advice on --kcore, -m and -b (exclusive)
# Needs trace hardware.

# shellcheck source=../lib/cs_etm_record.sh
. "$(dirname "$0")/../lib/cs_etm_record.sh"

need_kcore

# Too much trace for the buffer, and of the kernel too.
flood=(-e cs_etm// --per-thread -m ",32K" -- calls 50000)

record "kernel trace and a full buffer" "${flood[@]}"
mv "$work/stderr" "$work/advice"
expect_from grep -oE 'Add --kcore|Events enabled|Captured|Trace was lost' "$work/advice" <<END
Add --kcore
Events enabled
Captured
Trace was lost
END

# The figures are those of the file's AUX records. Flag 1 is truncation, and 8 a collision.
bytes=0 losses=0
while read -r size flags; do
	((bytes += size, losses += (flags & 9) != 0))
done < <(on_data script --no-itrace -D 2>/dev/null |
	sed -En 's/.*PERF_RECORD_AUX .*size: (\w+) flags: (\w+).*/\1 \2/p')
mv "$work/advice" "$work/stderr"
expect_message "^Trace was lost $losses times?:"
expect_message "^$((bytes / 1024)) KiB were kept"
expect_message "-m ,((64|128|256|512)K|[0-9]+M) "

record "-q" -q "${flood[@]}"
expect_no_message

record "user space, and room for it" -e cs_etm//u --per-thread -- calls 1000
expect_that "there is no advice" "$(grep -cE 'kcore|lost' "$work/stderr") == 0"

# Where the CPU has BRBE, a software event still does not.
# shellcheck disable=SC2034 # the title is for fail
title=-b event=cycles:u
! compgen -G '/sys/bus/event_source/devices/*/caps/branches' >/dev/null || event=cpu-clock:u
expect_refusal "no BRBE" perf record -b -e $event -c 200000 -o "$data" --per-thread -- \
	awk 'BEGIN { while (i < 5000) i++; print "it'\''s", i }'
mapfile -t commands < <(grep '^ *perf re' "$work/stderr")
expect_from eval "${commands[0]}" <<<"it's 5000"

branch_pairs()
{
	eval "${commands[1]} --stdio --sort dso_from,dso_to" | grep -cE '%.*awk +[a-z]*awk'
}

expect_from branch_pairs <<<1
