/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The kernel's records, held back from the tool until the trace has been decoded up to them.
 *
 * A sink may be drained long after the records that its trace ran among, and a pipe or a compressed
 * file cannot be read ahead. So nothing is delivered until the input ends. A position is the number
 * of records that come before it.
 */
#ifndef __CS_ETM_SIDEBAND_H
#define __CS_ETM_SIDEBAND_H

#include "array.h"
#include <linux/types.h>

struct machine;
struct perf_sample;
struct perf_session;
union perf_event;

#define CS_HOST 0

struct cs_record {
	union perf_event *event;
	/* A record without a time has that of the one before it. */
	u64 time;
	u64 file_offset;
	/* Where it was written, and by whom; -1 if it does not say. */
	int cpu;
	pid_t pid, tid;
	/* CS_HOST, or the process that runs the guest whose record it is. */
	pid_t vm;
	/* Its place in the input. */
	u32 serial : 31;
	u32 is_copy : 1;
};

struct cs_sideband {
	struct perf_session *session;

	CS_ARRAY(struct cs_record) records;
	/* How many have been delivered. */
	size_t position;
	bool has_times, out_of_order;
	/* Set once nothing more is to be held. */
	bool closed;
};

/* Keep a record for later. Returns 0 or a negative errno. */
int cs_sideband__hold(struct cs_sideband *sideband, union perf_event *event,
		      const struct perf_sample *sample);

/* Put the records in order of time. Positions mean nothing before this. */
void cs_sideband__close(struct cs_sideband *sideband);

/* Hand the next record to the tool, and return what the tool does. */
int cs_sideband__deliver(struct cs_sideband *sideband);

struct machine *cs_sideband__machine(const struct cs_sideband *sideband, pid_t vm);

/* The position after every record up to @time. */
size_t cs_sideband__position_at(const struct cs_sideband *sideband, u64 time);

/* The time of the last record before @position; 0 if there is none. */
static inline u64 cs_sideband__time_at(const struct cs_sideband *sideband, size_t position)
{
	return position ? sideband->records.items[position - 1].time : 0;
}

void cs_sideband__exit(struct cs_sideband *sideband);

#endif /* __CS_ETM_SIDEBAND_H */
