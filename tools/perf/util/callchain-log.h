/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A report of a trace has millions of distinct call chains, and prints only the few branches of its
 * trees that reach a threshold. So each chain is written down once, a tree only refers to it, and
 * when the totals are known, just the branches that will show are built.
 *
 * A tree is either all pending or all built. Functions that return an int give 0 or -ENOMEM,
 * unless they say otherwise.
 */
#ifndef __PERF_CALLCHAIN_LOG_H
#define __PERF_CALLCHAIN_LOG_H

#include <linux/types.h>

struct callchain_cursor;
struct callchain_root;
struct perf_sample;

/*
 * Write down the chain that @cursor has resolved for @sample, if that will pay and there is room.
 */
void callchain_log__add(struct callchain_cursor *cursor, const struct perf_sample *sample);

/*
 * Make @root refer to what is left of @cursor's chain, and return 1. Or build it, for the caller.
 */
int callchain_log__refer(struct callchain_root *root, const struct callchain_cursor *cursor);

/* Build what is pending in @root. Branches of less than @min_hit keep only their weight. */
int callchain_log__build(struct callchain_root *root, u64 min_hit);

void callchain_log__forget(struct callchain_root *root);

#endif /* __PERF_CALLCHAIN_LOG_H */
