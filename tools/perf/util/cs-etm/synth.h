/* SPDX-License-Identifier: GPL-2.0 */
/* The samples of a flow. Each function returns 0, a negative errno, or what the tool does. */
#ifndef __CS_ETM_SYNTH_H
#define __CS_ETM_SYNTH_H

#include "flow.h"

/* The flow's edge, which has led to @to. */
int cs_synth__branch(struct cs_flow *flow, u64 to);

/* @insn of @runner, which is instruction @number of the flow and ends a @period of them. */
int cs_synth__instruction(struct cs_flow *flow, const struct cs_runner *runner,
			  const struct cs_edge *insn, u64 number, u64 period);

/*
 * The same, where each instruction has a sample. The @nr_left in the block are its followers, and
 * those that the tool takes along with it are subtracted.
 */
int cs_synth__instructions(struct cs_flow *flow, const struct cs_edge *insn, u64 number,
			   unsigned int *nr_left);

/* A transaction has just started, committed or aborted, as @flags say. */
int cs_synth__transaction(struct cs_flow *flow, u32 flags);

/* Software has just written @payload to the trace. */
int cs_synth__instrumentation(struct cs_flow *flow, u64 payload);

/* For a branch stack: the flags of the flow's edge, which has led to @to. */
struct branch_flags cs_synth__entry_flags(struct cs_flow *flow, u64 to);

#endif /* __CS_ETM_SYNTH_H */
