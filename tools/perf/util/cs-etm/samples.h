/* SPDX-License-Identifier: GPL-2.0 */
/* The events that we make up, and the delivery of their samples to the tool. */
#ifndef __CS_ETM_SAMPLES_H
#define __CS_ETM_SAMPLES_H

#include "tally.h"
#include "util/branch.h"
#include "util/sample.h"

struct evsel;
struct itrace_synth_opts;
struct perf_session;
union perf_event;

struct cs_synth_event {
	struct evsel *evsel;
	u64 id;
	u64 sample_type, branch_sample_type;
	/* For the next sample. Clearing a new one would cost more than filling it in. */
	struct perf_sample sample;
};

/* Each can be turned off with perf config, which must change no output. */
struct cs_fast_paths {
	/* Tell the tool which samples it may treat as it did an earlier one. */
	bool cache;
	/* Deliver equal samples as one, if the tool only counts them. */
	bool sum;
	/* Do not walk the code between two samples. */
	bool skip;
};

struct cs_samples {
	struct cs_fast_paths fast;
	struct perf_session *session;
	struct cs_synth_event branches, instructions, cycles, transactions, ptwrites;
	/* How many samples --itrace=s has yet to drop. */
	u64 to_skip;
	/* Whether each branch entry is to be marked as mispredicted. */
	bool mispredicts_all;
	/* Whether the tool wants each sample's record as well. */
	bool with_records;
	union perf_event *record;
	struct cs_tally tally;
};

/*
 * Announce the events that @opts asks for, made after the first event of type @pmu_type. If there
 * is none, it turns them off in @opts. The caller has set @samples->fast. Returns 0 or a negative
 * errno.
 */
int cs_samples__init(struct cs_samples *samples, struct perf_session *session,
		     struct itrace_synth_opts *opts, u32 pmu_type, bool timed);
void cs_samples__exit(struct cs_samples *samples);

/* Fill in @sample's IDs, and give it to the tool now. Returns what the tool does. */
int cs_samples__hand_over(struct cs_samples *samples, const struct cs_synth_event *event,
			  struct perf_sample *sample);

/* The same, unless it can be counted, and given to the tool later with its like. */
static inline int cs_samples__deliver(struct cs_samples *samples,
				      const struct cs_synth_event *event,
				      struct perf_sample *sample)
{
	if (samples->tally.sum && !sample->raw_data &&
	    (!sample->branch_stack || sample->branch_stack->nr))
		return cs_tally__add(&samples->tally, event, sample);
	return cs_samples__hand_over(samples, event, sample);
}

#endif /* __CS_ETM_SAMPLES_H */
