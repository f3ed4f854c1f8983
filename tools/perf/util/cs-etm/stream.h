/* SPDX-License-Identifier: GPL-2.0 */
/* One CPU's trace, decoded in step with the sideband and with the other CPUs. */
#ifndef __CS_ETM_STREAM_H
#define __CS_ETM_STREAM_H

#include "chunks.h"
#include "errors.h"
#include "flow.h"
#include "meter.h"
#include "util/tsc.h"
#include "world.h"

enum cs_timing {
	/* Timestamps are off, or the user has said to ignore them. */
	CS_TIMING_NONE,
	/* They put the CPUs in order, but are not of perf's clock. */
	CS_TIMING_RELATIVE,
	CS_TIMING_ABSOLUTE,
};

/* What all streams share. */
struct cs_stage {
	const struct itrace_synth_opts *opts;
	const struct cs_metadata *metadata;
	enum cs_engine engine;
	enum cs_timing timing;
	struct perf_tsc_conversion conversion;
	struct cs_samples *samples;
	/* May be NULL. */
	struct cs_observer *observer;
	/* No sample outside these times is wanted. */
	u64 window_start, window_end;
	/* For attach.c. */
	struct cs_moment *moment;
	unsigned int max_threads;
	/* While the trace is played, unless there are to be no threads. */
	struct cs_pool *pool;
	struct cs_meter meter;
	struct cs_errors errors;
	struct cs_world world;
};

/* How far a stream has got. */
struct cs_progress {
	/* In nanoseconds with CS_TIMING_ABSOLUTE. 0 while a stream's chunk has given none. */
	u64 stamp;
	/* Among the sideband records: where it is, and where its chunk ends. */
	size_t position, latest;
	int cpu;
};

/* For two that both have a stamp, or both have none. There are no ties, so the order is fixed. */
static inline bool cs_progress__precedes(const struct cs_progress *a, const struct cs_progress *b)
{
	if (a->stamp != b->stamp)
		return a->stamp < b->stamp;
	if (!a->stamp && a->position != b->position)
		return a->position < b->position;
	if (!a->stamp && a->latest != b->latest)
		return a->latest < b->latest;
	return a->cpu < b->cpu;
}

struct cs_stream {
	struct cs_progress progress;
	/* Private. */
	const struct cs_progress *first_stamped, *first_unstamped;
	struct cs_stage *stage;
	const struct cs_unit *unit;
	const struct cs_chunk *chunk, *chunks_end;
	struct cs_decoder *decoder;
	/* What the meter has yet to be told of, in the present chunk. */
	size_t unmetered;
	enum {
		CS_STREAM_OPEN,
		CS_STREAM_DECODE,
		CS_STREAM_HANDLE,
		CS_STREAM_ENTER
	} state;
	struct cs_event event;
	/* Who is about to run. */
	struct cs_runner next;
	/* A timestamp that takes effect when code next runs, or 0. */
	u64 held_stamp;
	/* The present code ran at @progress.stamp of the sideband's clock. */
	bool dated;
	bool chunk_has_run, uses_cycles;
	u64 phase;
	/* The last error in the present gap, and one that waits to be placed. */
	struct cs_error last_error;
	enum cs_error_cause held_error;
	struct cs_flow flow;
};

/* @chunks must not be empty. Returns NULL on failure. */
struct cs_stream *cs_stream__new(struct cs_stage *stage, const struct cs_unit *unit,
				 const struct cs_chunks *chunks);
void cs_stream__delete(struct cs_stream *stream);

/*
 * Go on until past the first of the other streams that have a stamp, or the first that has
 * none. Returns 1 there, 0 at the end of the trace, or a negative errno.
 */
int cs_stream__run(struct cs_stream *stream, const struct cs_progress *stamped,
		   const struct cs_progress *unstamped);

#endif /* __CS_ETM_STREAM_H */
