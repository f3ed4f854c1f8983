/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A trace unit: told what a CPU did, it decides which packets that takes. What needs no decision,
 * such as an exception or a timestamp, is written straight to its packets.
 */
#ifndef __BOARD_ETM_H
#define __BOARD_ETM_H

#include "etm-packets.h"

/* The deepest that the architecture allows. */
#define ETM_RETURN_STACK 15

/* Zero it and set the options, here and in @packets. */
struct etm {
	struct etm_packets packets;
	/* The CPU's context. A change shows in the trace at the next trace on, enter or sync. */
	struct etm_context context;

	bool return_stack;
	bool branch_broadcast;
	/* Bytes between syncs, or 0 for none but the first. */
	size_t sync_period;

	/* Private. */
	bool synced;
	uint64_t returns[ETM_RETURN_STACK];
	unsigned int top, nr_returns;
};

enum {
	ETM_TAKEN = 1 << 0,
	ETM_INDIRECT = 1 << 1,
	ETM_LINK = 1 << 2,
	/* ISB and the like, which give an E atom and go on to the next instruction. */
	ETM_BARRIER = 1 << 3,
	/* Trace the wrong outcome and then correct it. The unit must speculate. */
	ETM_MISPREDICTED = 1 << 4,
};

/* Tracing starts at @addr, or starts again after code that is filtered out. */
void etm__trace_on(struct etm *etm, uint64_t addr);

/* An instruction that takes an atom has run. It ends at @end, and execution goes on at @next. */
void etm__branch(struct etm *etm, unsigned int flags, uint64_t end, uint64_t next);

/* An ERET has run. As after an exception, etm__enter() or etm__trace_on() comes next. */
void etm__exception_return(struct etm *etm);

/* Execution goes on at @addr in a new context, with no break in the trace. */
void etm__enter(struct etm *etm, uint64_t addr);

/* Write all that is held back. The next etm__trace_on() begins with a sync. */
void etm__disable(struct etm *etm);

/* The same, and say that trace is lost from here to the next etm__trace_on(). */
void etm__overflow(struct etm *etm);

#endif /* __BOARD_ETM_H */
