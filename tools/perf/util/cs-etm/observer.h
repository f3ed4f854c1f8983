/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For a tool that wants the decoder's blocks, and no samples. It is shown only what passes --cpu,
 * --time and the filters of threads. Callbacks that may be NULL say so.
 */
#ifndef __CS_ETM_OBSERVER_H
#define __CS_ETM_OBSERVER_H

#include "flow.h"

struct cs_chunks;
struct cs_error;
struct cs_fragments;
struct cs_stage;
struct perf_session;

struct cs_observer {
	/* Before any trace. @chunks has a list for each of the stage's units. May be NULL. */
	void (*begin)(struct cs_observer *observer, const struct cs_stage *stage,
		      const struct cs_chunks *chunks, const struct cs_fragments *fragments);
	/* The flow's runner has run @nr steps, after @flow->insns instructions. */
	void (*ran)(struct cs_observer *observer, struct cs_flow *flow, const struct cs_step *steps,
		    unsigned int nr);
	/*
	 * What comes next does not follow from what came before, which led to @addr if that is not
	 * 0. If @exception is not NULL, the runner takes it there. Otherwise the trace ends or is
	 * left out.
	 */
	void (*stopped)(struct cs_observer *observer, struct cs_flow *flow, u64 addr,
			const struct cs_edge *exception);
	/* There is a gap that is a fault, which @message describes. May be NULL. */
	void (*failed)(struct cs_observer *observer, const struct cs_error *error,
		       const char *message);
	/* After all trace, while the blocks and the images still exist. */
	void (*end)(struct cs_observer *observer, const struct cs_stage *stage);
	/* Last of all, also after a failure: the blocks are about to go. May be NULL. */
	void (*release)(struct cs_observer *observer);

	/* It needs the threads' call stacks. */
	bool needs_stacks;
	/* It needs cs_flow__time_ahead(), not just the first and last time in each image. */
	bool needs_times;
	/* It tells the user of gaps and of missing files by itself. */
	bool tells_faults;
	/* A callback sets this to a negative errno to end the decoding. */
	int error;
	/* Set before begin(). */
	const struct cs_stage *stage;
};

/*
 * Once perf has processed the AUXTRACE_INFO record. Returns 0, or -EINVAL if it is not our trace.
 */
int cs_etm__observe(struct perf_session *session, struct cs_observer *observer);

/* The rest is for the flow, which must have an observer. */

void cs_observer__show_steps(struct cs_flow *flow, const struct cs_step *steps, unsigned int nr);

/* The same for the first @nr_blocks of @step, which are @insns instructions. */
static inline void cs_observer__show_blocks(struct cs_flow *flow, const struct cs_step *step,
					    unsigned int nr_blocks, u64 insns)
{
	struct cs_step part = {
		.block = step->block,
		.ip = step->ip,
		.insns = flow->insns + insns,
		.atoms = (step->atoms & (BIT(nr_blocks) - 1)) | BIT(nr_blocks),
	};

	cs_observer__show_steps(flow, &part, 1);
}

void cs_observer__show_stop(struct cs_flow *flow, u64 addr, const struct cs_edge *exception);

#endif /* __CS_ETM_OBSERVER_H */
