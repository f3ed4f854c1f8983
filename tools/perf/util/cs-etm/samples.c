// SPDX-License-Identifier: GPL-2.0
#include "samples.h"
#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/synthetic-events.h"
#include "util/tool.h"
#include <errno.h>
#include <linux/zalloc.h>

static struct evsel *find_trace_event(struct evlist *evlist, u32 pmu_type)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.type == pmu_type)
			return evsel;
	}
	return NULL;
}

static struct perf_event_attr inherit_attr(const struct perf_event_attr *trace, bool timed)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = PERF_TYPE_HARDWARE,
		.sample_type = (trace->sample_type & PERF_SAMPLE_MASK & ~(u64)PERF_SAMPLE_TIME) |
			       PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_PERIOD |
			       (timed ? PERF_SAMPLE_TIME : 0),
		.read_format = trace->read_format,
		.exclude_user = trace->exclude_user,
		.exclude_kernel = trace->exclude_kernel,
		.exclude_hv = trace->exclude_hv,
		.exclude_host = trace->exclude_host,
		.exclude_guest = trace->exclude_guest,
		.sample_id_all = trace->sample_id_all,
	};
}

/* @name is for an event whose attributes would give it a wrong one. */
static int announce(struct cs_samples *samples, struct cs_synth_event *event,
		    const struct perf_event_attr *attr, u64 id, const char *name)
{
	int err = perf_session__deliver_synth_attr_event(samples->session, attr, id);

	*event = (struct cs_synth_event){
		.evsel = evlist__id2evsel_strict(samples->session->evlist, id),
		.id = id,
		.sample_type = attr->sample_type,
		.branch_sample_type = attr->branch_sample_type,
	};
	if (err || !name || !event->evsel)
		return err;

	free(event->evsel->name);
	event->evsel->name = strdup(name);
	return event->evsel->name ? 0 : -ENOMEM;
}

static int announce_all(struct cs_samples *samples, const struct itrace_synth_opts *opts,
			struct perf_event_attr base, u64 id)
{
	struct perf_event_attr attr = base;
	int err = 0;

	attr.config = PERF_COUNT_HW_BRANCH_INSTRUCTIONS;
	attr.sample_period = 1;
	attr.sample_type |= PERF_SAMPLE_ADDR;
	if (opts->branches)
		err = announce(samples, &samples->branches, &attr, id++, NULL);

	base.sample_type &= ~(u64)PERF_SAMPLE_ADDR;
	attr = base;
	attr.config = PERF_COUNT_HW_INSTRUCTIONS;
	attr.sample_period = opts->period;
	if (opts->callchain)
		attr.sample_type |= PERF_SAMPLE_CALLCHAIN;
	if (opts->last_branch) {
		attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
		attr.branch_sample_type = PERF_SAMPLE_BRANCH_HW_INDEX | PERF_SAMPLE_BRANCH_ANY |
					  PERF_SAMPLE_BRANCH_TYPE_SAVE |
					  PERF_SAMPLE_BRANCH_PRIV_SAVE;
	}
	if (opts->instructions && !err)
		err = announce(samples, &samples->instructions, &attr, id++, NULL);
	if (opts->transactions && !err)
		err = announce(samples, &samples->transactions, &attr, id++, "transactions");
	attr.config = PERF_COUNT_HW_CPU_CYCLES;
	if (opts->cycles && !err)
		err = announce(samples, &samples->cycles, &attr, id++, NULL);

	base.type = PERF_TYPE_SYNTH;
	base.config = PERF_SYNTH_INTEL_PTWRITE;
	base.sample_period = 1;
	base.sample_type |= PERF_SAMPLE_RAW;
	if (opts->ptwrites && !err)
		err = announce(samples, &samples->ptwrites, &base, id, "ptwrite");
	return err;
}

int cs_samples__init(struct cs_samples *samples, struct perf_session *session,
		     struct itrace_synth_opts *opts, u32 pmu_type, bool timed)
{
	struct evsel *trace = find_trace_event(session->evlist, pmu_type);
	int err = 0;

	samples->session = session;
	samples->to_skip = opts->initial_skip;
	samples->with_records = opts->inject;
	samples->record = zalloc(PERF_SAMPLE_MAX_SIZE);
	if (!samples->record)
		return -ENOMEM;

	if (samples->fast.sum && (!opts->last_branch || (opts->sum & ITRACE_SUM_BRANCHES)))
		err = cs_tally__init(&samples->tally, samples, opts->sum);
	if (err)
		return err;

	if (!trace) {
		pr_warning("CS ETM Trace: No event of the file is a CoreSight trace.\n");
		opts->branches = opts->instructions = opts->cycles = false;
		opts->transactions = opts->ptwrites = false;
		return 0;
	}

	/* Whoever reads the output sorts it, and a sample with no time would precede its maps. */
	timed |= opts->inject && (trace->core.attr.sample_type & PERF_SAMPLE_TIME);
	return announce_all(samples, opts, inherit_attr(&trace->core.attr, timed),
			    auxtrace_synth_id_range_start(trace));
}

void cs_samples__exit(struct cs_samples *samples)
{
	cs_tally__exit(&samples->tally);
	zfree(&samples->record);
}

static int fill_record(union perf_event *record, const struct cs_synth_event *event,
		       const struct perf_sample *sample)
{
	size_t size = perf_event__sample_event_size(sample, event->sample_type, /*read_format=*/0,
						    event->branch_sample_type);

	if (size >= PERF_SAMPLE_MAX_SIZE) {
		pr_err("CS ETM Trace: A sample of %zu bytes is too large for a record.\n", size);
		return -E2BIG;
	}
	record->header.size = size;
	return perf_event__synthesize_sample(record, event->sample_type, /*read_format=*/0,
					     event->branch_sample_type, sample);
}

/* For an ordinary sample, the session would only look up what we know already. */
static int call_tool(struct cs_samples *samples, const struct cs_synth_event *event,
		     struct perf_sample *sample)
{
	struct perf_session *session = samples->session;
	bool is_host = sample->cpumode == PERF_RECORD_MISC_USER ||
		       sample->cpumode == PERF_RECORD_MISC_KERNEL;
	int err;

	if (event->evsel && is_host && !sample->branch_stack) {
		sample->evsel = event->evsel;
		events_stats__inc(evlist__stats(session->evlist), PERF_RECORD_SAMPLE);
		err = session->tool->sample(session->tool, samples->record, sample,
					    &session->machines.host);
		sample->evsel = NULL;
		/* Whoever asks a sample for its registers allocates them. */
		if (unlikely(sample->user_regs || sample->intr_regs))
			perf_sample__exit(sample);
		return err;
	}

	err = perf_session__deliver_synth_event(session, samples->record, sample);
	perf_sample__exit(sample);
	return err;
}

int cs_samples__hand_over(struct cs_samples *samples, const struct cs_synth_event *event,
			  struct perf_sample *sample)
{
	/* The tools would print gigabytes more before they looked. */
	if (unlikely(ferror_unlocked(stdout))) {
		pr_err("CS ETM Trace: Cannot write to standard output.\n");
		return -EIO;
	}

	sample->id = sample->stream_id = event->id;
	if (!samples->fast.cache)
		sample->epoch = 0;
	samples->record->header = (struct perf_event_header){
		.type = PERF_RECORD_SAMPLE,
		.misc = sample->cpumode,
		.size = sizeof(struct perf_event_header),
	};
	return (samples->with_records ? fill_record(samples->record, event, sample) : 0) ?:
		       call_tool(samples, event, sample);
}
