/* SPDX-License-Identifier: GPL-2.0 */
/* A trace unit at work: follows one CPU, and feeds its sink and the truth log. */
#ifndef __BOARD_TRACER_H
#define __BOARD_TRACER_H

#include "etm.h"
#include "filter.h"
#include "sink.h"
#include "truth.h"

/* Zero it, and set @cpu and @sink. All calls are on that CPU's thread. */
struct tracer {
	unsigned int cpu;
	struct sink *sink;

	/* Set these, and the options in @etm, before tracer__enable(). */
	struct etm etm;
	struct filter filter;
	uint8_t trace_id;
	/* A bit for each EL. */
	uint8_t excluded_levels;
	bool timestamps;
	/* Cycles between timestamps, beyond those that events ask for, or 0. */
	uint32_t timestamp_period;

	/* Private. */
	bool enabled;
	uint8_t allowed_levels, traced_levels;
	unsigned int kernel_el;
	enum {
		TRACER_OFF,
		TRACER_NEEDS_ADDRESS,
		TRACER_FOLLOWING
	} state;
	/* Where the instructions since the last branch or exception begin. */
	uint64_t run;
	/* The cycle of the last of each. */
	uint64_t last_timestamp, last_count;
	struct truth truth;
};

void tracer__enable(struct tracer *tracer);
void tracer__disable(struct tracer *tracer);

/* Trace is prohibited at any EL whose bit is not in @levels. At first that is all of them. */
void tracer__allow(struct tracer *tracer, unsigned int levels);

/* Give the sink all that is held back. What follows begins with a sync and a trace on. */
void tracer__break(struct tracer *tracer);

#endif /* __BOARD_TRACER_H */
