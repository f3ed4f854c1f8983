/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A thread's calls and exceptions that have not returned. The calls are in perf's thread stack,
 * where the tools look for them, and are kept only if @with_stack.
 */
#ifndef __CS_ETM_CALLS_H
#define __CS_ETM_CALLS_H

#include "runner.h"
#include "util/event.h"

struct ip_callchain;

/* A branch, exception or start of trace whose target is not yet known. */
struct cs_edge {
	u64 from;
	/* PERF_IP_FLAG_*; none for an instruction that is no branch. */
	u32 flags;
	u8 insn_len;
	u8 insn[4];
	/* PERF_BR_*, and PERF_BR_NEW_*. */
	u8 type, new_type;
	bool indirect;
	bool is_eret;
	/* For an exception, @entry is set too. */
	bool is_exception;
	struct cs_entry entry;
};

static inline bool cs_edge__is_taken(const struct cs_edge *edge)
{
	return (edge->flags & (PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_NOT_TAKEN)) ==
	       PERF_IP_FLAG_BRANCH;
}

/* Note an exception that @runner takes, whose edge is complete but for its target. */
void cs_calls__enter(const struct cs_runner *runner, const struct cs_edge *edge);

/* The exception that @runner would now return from; NULL if the trace has not shown it. */
const struct cs_entry *cs_calls__innermost(const struct cs_runner *runner);

/* Follow @edge, made by @source, to @to in @target; 0 if the trace ends. Returns 0 or -ENOMEM. */
int cs_calls__follow(const struct cs_runner *source, const struct cs_runner *target,
		     const struct cs_edge *edge, u64 to, bool with_stack);

/* Forget what @task has not returned from. @thread may be NULL. */
void cs_calls__forget(struct cs_task *task, struct thread *thread);

/* Fill @chain, of @size entries, from @ip up. */
void cs_calls__chain(const struct cs_runner *runner, u64 ip, struct ip_callchain *chain,
		     size_t size);

#endif /* __CS_ETM_CALLS_H */
