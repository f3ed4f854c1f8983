/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Private to counts.c: from a log of steps to flat counts. Of the backend it touches only blocks
 * that the steps lead through, so it can run on a thread of its own.
 */
#ifndef __CORESIGHT_STEP_COUNTS_H
#define __CORESIGHT_STEP_COUNTS_H

#include "flat-counts.h"

/* A step, or with no @atoms a stop. */
struct logged_step {
	union {
		struct cs_block *block;
		/* After a taken branch its target, or 0; otherwise the last instruction. */
		u64 stop_addr;
	};
	u32 atoms;
	/* Which CPU's, counting from 0. */
	u32 flow;
};

/* The most that step_counts__add() takes. */
#define STEP_COUNTS_BATCH 1024

struct step_counts {
	/* Whole after step_counts__finish(). */
	struct flat_counts flat;
	struct step_slot *slots;
	unsigned int slot_bits;
	bool is_cleared;
	/* For each CPU, how its next step is entered. */
	u64 *entries;
	int err;
};

/* For @bytes of trace. Returns 0 or -ENOMEM. Either way, step_counts__exit() follows. */
int step_counts__init(struct step_counts *counts, size_t nr_flows, u64 bytes);
void step_counts__exit(struct step_counts *counts);

void step_counts__add(struct step_counts *counts, const struct logged_step *steps, unsigned int nr);

/* After at least one step_counts__add(). Returns 0, or -ENOMEM if any count was lost. */
int step_counts__finish(struct step_counts *counts);

#endif /* __CORESIGHT_STEP_COUNTS_H */
