/* SPDX-License-Identifier: GPL-2.0 */
/* The events that we make up, and the delivery of their samples to the tool. */
#ifndef __CS_ETM_SAMPLES_H
#define __CS_ETM_SAMPLES_H

#include <linux/types.h>
#include <stdbool.h>

struct itrace_synth_opts;
struct perf_sample;
struct perf_session;
union perf_event;

struct cs_synth_event {
	u64 id;
	u64 sample_type, branch_sample_type;
};

struct cs_samples {
	struct perf_session *session;
	struct cs_synth_event branches, instructions;
	/* Whether the tool wants each sample's record as well. */
	bool with_records;
	union perf_event *record;
};

/*
 * Announce the events that @opts asks for, made after the first event of type @pmu_type. If there is
 * none, it turns them off in @opts. Returns 0 or a negative errno.
 */
int cs_samples__init(struct cs_samples *samples, struct perf_session *session,
		     struct itrace_synth_opts *opts, u32 pmu_type, bool timed);
void cs_samples__exit(struct cs_samples *samples);

/* Fill in @sample's IDs, deliver it and release it. Returns what the tool does. */
int cs_samples__deliver(struct cs_samples *samples, const struct cs_synth_event *event,
			struct perf_sample *sample);

#endif /* __CS_ETM_SAMPLES_H */
