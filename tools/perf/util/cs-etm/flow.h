/* SPDX-License-Identifier: GPL-2.0 */
/*
 * One CPU's control flow, turned into samples. Steps wait in a queue, so that those which no sample
 * needs are only counted.
 */
#ifndef __CS_ETM_FLOW_H
#define __CS_ETM_FLOW_H

#include "calls.h"
#include "decoder/decoder.h"
#include "history.h"
#include "samples.h"
#include "util/auxtrace.h"
#include "util/tsc.h"

struct cs_observer;

#define CS_FLOW_STEPS 1024

#define CS_INSNS_PER_NS 10

/* Instruction number @insns runs at @time, and later ones at a fixed rate, but not after @limit. */
struct cs_clock {
	u64 time, insns, limit;
};

static inline u64 cs_clock__time_at(const struct cs_clock *clock, u64 insns)
{
	if (clock->limit <= clock->time || insns <= clock->insns)
		return clock->time;
	return clock->time +
	       min((insns - clock->insns) / CS_INSNS_PER_NS, clock->limit - clock->time);
}

/*
 * The trace's count of @cycles once @insns instructions had run, @counted of them in those cycles.
 */
struct cs_cycles {
	u64 insns, counted, cycles;
};

struct cs_flow {
	const struct itrace_synth_opts *opts;
	struct cs_samples *samples;
	/* The user sets these. No instruction that runs after @horizon is sampled yet. */
	struct cs_clock clock;
	u64 horizon;
	/* The clock's limit after the last timestamp in the queue. */
	u64 last_limit;
	/*
	 * From cs_flow__init(). If NULL, timestamps do not move the clock, and @horizon is a raw
	 * one.
	 */
	struct perf_tsc_conversion *conversion;
	/* Instructions since the last instruction sample. */
	u64 *phase;

	struct cs_runner runner;
	/* Between a trace end and the next trace start. */
	bool in_gap;
	bool in_transaction;
	/* Instructions walked or passed over. */
	u64 insns;
	/* The last timestamp of a step, as it came. */
	u64 timestamp;

	/* If the user sets it before cs_flow__init(), it is shown what runs. */
	struct cs_observer *observer;
	/* For the observer: words of its own, and a time by which the runner had started. */
	u64 notes[3];
	u64 since;

	/* Only the flow changes the rest. */
	bool is_observed;
	bool hidden, with_stack, every_branch, counts_steps, minds_only_calls;
	u32 branch_filter;
	/* Between instruction samples: instructions or, if that is not 0, nanoseconds. */
	u64 period, period_ns;
	/* Between those whose time matters, in instructions. */
	u64 timed_period;
	/* With @period_ns, the first instruction from then on is sampled. */
	u64 next_time;
	/* The last two counts. The queue may not have got to the later one. */
	struct cs_cycles cycles[2];
	/* The counts at the last sample of each kind that had any, and at the last branch entry. */
	struct cs_cycles branch_mark, insn_mark, cycles_mark;
	u64 sampled_cycles, entry_cycles;
	/* No step from this one on has a timestamp. */
	unsigned int stamped_end;
	struct cs_edge edge;
	/* Who made @edge: @runner, or this. */
	const struct cs_runner *source;
	struct cs_runner previous;
	/*
	 * The last block that ran since the last gap or exception, and that before the exception.
	 */
	struct cs_step last;
	bool last_is_current;
	struct cs_history history;
	struct ip_callchain *chain;
	unsigned int head, tail;
	struct cs_step steps[CS_FLOW_STEPS];
};

bool cs_flow__shows_cpu(const struct itrace_synth_opts *opts, int cpu);

/* Every function that returns an int gives 0 or a negative errno, unless it says otherwise. */
int cs_flow__init(struct cs_flow *flow, const struct itrace_synth_opts *opts,
		  struct cs_samples *samples, int cpu, struct perf_tsc_conversion *conversion);
void cs_flow__exit(struct cs_flow *flow);

/* Would its output be the same without the timestamps that are far from any sample? */
bool cs_flow__allows_shortcuts(const struct cs_flow *flow);

/* Run @decoder into the queue, which must have room. */
static inline int cs_flow__decode(struct cs_flow *flow, struct cs_decoder *decoder,
				  struct cs_event *event)
{
	bool may_stamp = decoder->quiet_ticks && decoder->timestamp;
	int count;

	decoder->sample_period = flow->timed_period;
	decoder->next_sample = flow->insns + flow->timed_period - *flow->phase % flow->timed_period;
	count = cs_decoder__run(decoder, flow->steps + flow->tail,
				flow->opts->log ? 1 : CS_FLOW_STEPS - flow->tail, event);
	if (count < 0)
		return count;

	for (unsigned int end = flow->tail + count; may_stamp && end > flow->tail; end--) {
		if (flow->steps[end - 1].timestamp) {
			flow->stamped_end = end;
			break;
		}
	}
	flow->tail += count;
	return 0;
}

/* Must the queue be drained before more is decoded, or the clock moves? */
static inline bool cs_flow__is_due(const struct cs_flow *flow, const struct cs_decoder *decoder)
{
	return flow->every_branch || flow->period_ns ||
	       *flow->phase + (decoder->insns - flow->insns) >= flow->period;
}

static inline bool cs_flow__is_crowded(const struct cs_flow *flow)
{
	return flow->tail > CS_FLOW_STEPS / 2;
}

/* These three are in drain.c. */

/* With a clock: the time after @insns more instructions, within the step @steps after the first. */
u64 cs_flow__time_ahead(const struct cs_flow *flow, unsigned int steps, u64 insns);

/* With no sample due, drop the queued steps that none will need. It may find none. */
int cs_flow__make_room(struct cs_flow *flow);

/* Sample the queued steps. Returns 1 if it stopped short, and sets @until to the time there. */
int cs_flow__drain(struct cs_flow *flow, u64 *until);

/* With the present clock, the next sample is of instruction @insns plus this many. */
static inline u64 cs_flow__until_sample(const struct cs_flow *flow, u64 insns)
{
	const struct cs_clock *clock = &flow->clock;

	if (!flow->period_ns)
		return flow->period - *flow->phase;
	if (cs_clock__time_at(clock, insns + 1) >= flow->next_time)
		return 1;
	if (flow->next_time > clock->limit || flow->next_time - clock->time > UINT32_MAX)
		return UINT64_MAX;
	return clock->insns + (flow->next_time - clock->time) * CS_INSNS_PER_NS - insns;
}

/* Since the last count, @cycles (0 if unknown) have passed up to @insns, which ends the queue. */
static inline void cs_flow__count_cycles(struct cs_flow *flow, u64 insns, u64 cycles)
{
	struct cs_cycles *last = &flow->cycles[1];

	flow->cycles[0] = *last;
	last->counted += cycles ? insns - last->insns : 0;
	last->insns = insns;
	last->cycles += cycles;
}

/* The last cycle count that the trace has for instruction @number or one before it. */
static inline struct cs_cycles cs_flow__cycles_at(const struct cs_flow *flow, u64 number)
{
	return flow->cycles[number >= flow->cycles[1].insns];
}

/* For draining: sample the first block of @step, once the flow has arrived there. */
int cs_flow__walk_block(struct cs_flow *flow, const struct cs_step *step);

static inline u32 cs_flow__transaction_flag(const struct cs_flow *flow)
{
	return flow->in_transaction ? PERF_IP_FLAG_IN_TX : 0;
}

/* The time of the last instruction that has been walked or passed over. */
u64 cs_flow__now(const struct cs_flow *flow);

int cs_flow__take_edge(struct cs_flow *flow, u64 addr);

/*
 * What came last leads to @addr. In a gap, that is the start of the trace, which counts as taken.
 */
static inline int cs_flow__arrive(struct cs_flow *flow, u64 addr)
{
	return cs_edge__is_taken(&flow->edge) ? cs_flow__take_edge(flow, addr) : 0;
}

/* The rest need an empty queue. */

/* As cs_flow__arrive(), and the instruction there is sampled: for a decoder that gives no steps. */
int cs_flow__visit(struct cs_flow *flow, u64 addr);

/* Is an exception return waiting for its target? */
static inline bool cs_flow__is_returning(const struct cs_flow *flow)
{
	return flow->edge.is_eret;
}

/* From here on it is @runner, whose reference to its thread this takes over. */
void cs_flow__switch(struct cs_flow *flow, const struct cs_runner *runner);

int cs_flow__exception(struct cs_flow *flow, const struct cs_event *event, struct cs_space *space);
void cs_flow__abort_transaction(struct cs_flow *flow);

/* End the trace: after the last instruction or, if @addr is not 0, on getting there. */
int cs_flow__end(struct cs_flow *flow, u64 addr);

#endif /* __CS_ETM_FLOW_H */
