/* SPDX-License-Identifier: GPL-2.0 */
/*
 * --itrace=G and L: call chains and branch stacks for the samples of other events. Such a sample is
 * taken in an exception handler, so it gets what its thread had as the exception struck.
 */
#ifndef __CS_ETM_ATTACH_H
#define __CS_ETM_ATTACH_H

#include "stream.h"

static inline bool cs_attach__is_wanted(const struct itrace_synth_opts *opts)
{
	return opts->add_callchain || opts->add_last_branch;
}

/* Tell the tool what the events' samples will have. */
void cs_attach__announce(struct evlist *evlist, const struct itrace_synth_opts *opts);

/* These return 0 or -ENOMEM. */

/* @flow has just taken an exception. */
int cs_attach__note_exception(struct cs_flow *flow);

/* Add to @sample, for as long as it takes to deliver it. */
int cs_attach__sample(struct cs_stage *stage, struct perf_sample *sample);

#endif /* __CS_ETM_ATTACH_H */
