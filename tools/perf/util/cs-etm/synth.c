// SPDX-License-Identifier: GPL-2.0
#include "synth.h"
#include "util/time-utils.h"
#include <endian.h>

static struct perf_sample *init_sample(const struct cs_flow *flow, struct cs_synth_event *event,
				       const struct cs_runner *runner, const struct cs_edge *edge)
{
	struct perf_sample *sample = &event->sample;

	sample->epoch = runner->leader->epoch;
	sample->ip = edge->from;
	sample->pid = runner->pid;
	sample->tid = runner->tid;
	sample->cpu = runner->cpu;
	sample->machine_pid = runner->vm;
	sample->vcpu = runner->vcpu;
	sample->time = cs_flow__now(flow);
	sample->cpumode = cs_runner__cpumode(runner, edge->from);
	sample->flags = edge->flags;
	sample->insn_len = edge->insn_len;
	memcpy(sample->insn, edge->insn, sizeof(edge->insn));
	return sample;
}

static int deliver(struct cs_flow *flow, struct cs_synth_event *event)
{
	const struct itrace_synth_opts *opts = flow->opts;
	struct cs_samples *samples = flow->samples;

	/*
	 * The tool could not tell, of samples that come as one. Nor may s depend on where we
	 * sought.
	 */
	if (opts->range_num && (samples->tally.sum || samples->to_skip) &&
	    perf_time__ranges_skip_sample(opts->ptime_range, opts->range_num, event->sample.time))
		return 0;
	if (unlikely(samples->to_skip)) {
		samples->to_skip--;
		return 0;
	}
	return cs_samples__deliver(samples, event, &event->sample);
}

/* Give the instructions and cycles since @mark, if the trace has a count just here. */
static void set_ipc(const struct cs_flow *flow, struct perf_sample *sample, struct cs_cycles *mark,
		    u64 number)
{
	struct cs_cycles now = cs_flow__cycles_at(flow, number);

	sample->insn_cnt = sample->cyc_cnt = 0;
	if (now.cycles > mark->cycles && (now.insns == number || flow->opts->approx_ipc)) {
		sample->insn_cnt = now.counted - mark->counted;
		sample->cyc_cnt = now.cycles - mark->cycles;
		*mark = now;
	}
}

struct branch_flags cs_synth__entry_flags(struct cs_flow *flow, u64 to)
{
	const struct cs_edge *edge = &flow->edge;
	struct branch_flags flags = cs_history__flags(&flow->history, &flow->runner, to,
						      edge->flags);
	struct cs_cycles now = cs_flow__cycles_at(flow, flow->insns);

	/* The runner may still be the one that was interrupted. */
	if (edge->is_exception)
		flags.priv = PERF_BR_PRIV_KERNEL;
	flags.type = edge->type;
	flags.new_type = edge->new_type;
	flags.cycles = min(now.cycles - flow->entry_cycles, (u64)UINT16_MAX);
	return flags;
}

int cs_synth__branch(struct cs_flow *flow, u64 to)
{
	struct cs_synth_event *event = &flow->samples->branches;
	const struct cs_edge *edge = &flow->edge;
	struct perf_sample *sample;

	if (!flow->opts->branches || flow->hidden ||
	    (flow->branch_filter && !(flow->branch_filter & edge->flags)))
		return 0;

	sample = init_sample(flow, event, flow->source, edge);
	sample->addr = to;
	sample->period = 1;
	if (edge->flags & PERF_IP_FLAG_TRACE_BEGIN)
		sample->cpumode = cs_runner__cpumode(flow->source, to);
	if (flow->opts->last_branch)
		sample->branch_stack = cs_history__single(&flow->history, edge->from, to,
							  cs_synth__entry_flags(flow, to));
	set_ipc(flow, sample, &flow->branch_mark, flow->insns);
	return deliver(flow, event);
}

static int deliver_with_stacks(struct cs_flow *flow, struct cs_synth_event *event,
			       const struct cs_runner *runner)
{
	struct perf_sample *sample = &event->sample;

	if (flow->opts->last_branch)
		sample->branch_stack = cs_history__copy(&flow->history, flow->history.stack);
	if (flow->opts->callchain) {
		cs_calls__chain(runner, sample->ip, flow->chain, flow->opts->callchain_sz + 1);
		sample->callchain = flow->chain;
	}
	return deliver(flow, event);
}

int cs_synth__instruction(struct cs_flow *flow, const struct cs_runner *runner,
			  const struct cs_edge *insn, u64 number, u64 period)
{
	struct cs_samples *samples = flow->samples;
	u64 cycles = cs_flow__cycles_at(flow, number).cycles - flow->sampled_cycles;
	struct perf_sample *sample;
	int err = 0;

	if (flow->hidden)
		return 0;

	if (flow->opts->instructions) {
		sample = init_sample(flow, &samples->instructions, runner, insn);
		sample->period = period;
		set_ipc(flow, sample, &flow->insn_mark, number);
		err = deliver_with_stacks(flow, &samples->instructions, runner);
	}
	if (err || !flow->opts->cycles || !cycles)
		return err;

	flow->sampled_cycles += cycles;
	sample = init_sample(flow, &samples->cycles, runner, insn);
	sample->period = cycles;
	set_ipc(flow, sample, &flow->cycles_mark, number);
	return deliver_with_stacks(flow, &samples->cycles, runner);
}

int cs_synth__instructions(struct cs_flow *flow, const struct cs_edge *insn, u64 number,
			   unsigned int *nr_left)
{
	struct perf_sample *sample = &flow->samples->instructions.sample;
	int err;

	sample->followers = *nr_left;
	sample->last_flags = flow->edge.flags;
	err = cs_synth__instruction(flow, &flow->runner, insn, number, /*period=*/1);
	*nr_left = sample->followers;
	sample->followers = 0;
	return err;
}

int cs_synth__transaction(struct cs_flow *flow, u32 flags)
{
	struct cs_synth_event *event = &flow->samples->transactions;
	struct perf_sample *sample;

	if (!flow->opts->transactions || flow->hidden || flow->in_gap)
		return 0;

	sample = init_sample(flow, event, &flow->runner, &flow->edge);
	sample->flags = flags;
	sample->period = 1;
	return deliver_with_stacks(flow, event, &flow->runner);
}

int cs_synth__instrumentation(struct cs_flow *flow, u64 payload)
{
	struct cs_synth_event *event = &flow->samples->ptwrites;
	struct perf_synth_intel_ptwrite raw = { .payload = htole64(payload) };
	struct perf_sample *sample;

	if (!flow->opts->ptwrites || flow->hidden || !flow->runner.task)
		return 0;

	sample = init_sample(flow, event, &flow->runner, &flow->edge);
	sample->flags = 0;
	sample->period = 1;
	sample->raw_size = perf_synth__raw_size(raw);
	sample->raw_data = perf_synth__raw_data(&raw);
	return deliver(flow, event);
}
