// SPDX-License-Identifier: GPL-2.0
#include "flow.h"
#include "observer.h"
#include "synth.h"
#include "util/thread.h"
#include <linux/bitmap.h>
#include <linux/math64.h>
#include <linux/unaligned.h>

#define TRACE_BOUNDS (PERF_IP_FLAG_TRACE_BEGIN | PERF_IP_FLAG_TRACE_END)

/* A number of instructions that no trace has, and that a count has room for. */
#define NEVER ((u64)1 << 62)
/* With samples any closer, few shortcuts fit between them. */
#define MIN_SHORTCUT_PERIOD 200

static const struct cs_edge trace_begin = {
	.flags = PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_TRACE_BEGIN,
};

static void set_period(struct cs_flow *flow)
{
	const struct itrace_synth_opts *opts = flow->opts;
	const struct perf_tsc_conversion *conversion = flow->conversion;

	flow->period = UINT64_MAX;
	if (!opts->instructions && !opts->cycles)
		return;

	if (!opts->period || !conversion || opts->period_type == PERF_ITRACE_PERIOD_INSTRUCTIONS)
		flow->period = max(opts->period, 1ULL);
	else if (opts->period_type == PERF_ITRACE_PERIOD_TICKS)
		flow->period_ns = max_t(u64,
					mul_u64_u32_shr(opts->period, conversion->time_mult,
							conversion->time_shift),
					1);
	else
		flow->period_ns = opts->period;
}

bool cs_flow__shows_cpu(const struct itrace_synth_opts *opts, int cpu)
{
	return !opts->cpu_bitmap || (cpu < MAX_NR_CPUS && test_bit(cpu, opts->cpu_bitmap));
}

int cs_flow__init(struct cs_flow *flow, const struct itrace_synth_opts *opts,
		  struct cs_samples *samples, int cpu, struct perf_tsc_conversion *conversion)
{
	bool has_history = opts->add_last_branch ||
			   (opts->last_branch &&
			    (opts->instructions || opts->cycles || opts->transactions));
	/* An observer's window begins and ends at a block. */
	bool may_skip = samples->fast.skip && !(flow->observer && opts->range_num);

	flow->conversion = conversion;
	flow->opts = opts;
	flow->samples = samples;
	flow->runner = (struct cs_runner){ .cpu = cpu, .pid = -1, .tid = -1, .el = CS_EL_UNKNOWN };
	flow->source = &flow->runner;
	flow->edge = trace_begin;
	flow->in_gap = true;

	/* A CPU that is filtered out is still followed, since threads pass through it. */
	flow->hidden = !cs_flow__shows_cpu(opts, cpu);
	flow->with_stack = opts->thread_stack || opts->callchain || opts->add_callchain ||
			   (flow->observer && flow->observer->needs_stacks);
	set_period(flow);
	flow->every_branch = flow->with_stack || (opts->branches && !flow->hidden) || !may_skip;
	flow->counts_steps = samples->tally.sum && !flow->with_stack && !opts->last_branch &&
			     !has_history && !opts->range_num && !opts->initial_skip &&
			     (flow->period == 1 ? !opts->cycles : flow->every_branch);
	flow->timed_period = flow->counts_steps ? NEVER : min(flow->period, NEVER);
	if (opts->calls)
		flow->branch_filter |= PERF_IP_FLAG_CALL | TRACE_BOUNDS;
	if (opts->returns)
		flow->branch_filter |= PERF_IP_FLAG_RETURN | TRACE_BOUNDS;
	flow->minds_only_calls = may_skip && !has_history && !opts->last_branch &&
				 (!opts->branches || flow->branch_filter);

	/* With room for the marker of the first context. */
	flow->chain = malloc(struct_size(flow->chain, ips, opts->callchain_sz + 1));
	if (!flow->chain)
		return -ENOMEM;
	return cs_history__init(&flow->history, has_history ? opts->last_branch_sz : 0,
				samples->mispredicts_all);
}

void cs_flow__exit(struct cs_flow *flow)
{
	thread__zput(flow->runner.thread);
	thread__zput(flow->previous.thread);
	cs_history__exit(&flow->history);
	free(flow->chain);
}

bool cs_flow__allows_shortcuts(const struct cs_flow *flow)
{
	const struct itrace_synth_opts *opts = flow->opts;

	if (!flow->samples->fast.skip || opts->range_num || opts->log || opts->quick ||
	    opts->add_callchain || opts->add_last_branch ||
	    (flow->observer && flow->observer->needs_times))
		return false;
	/* With no clock, the timestamps are all that puts each count before or after a record. */
	if (flow->counts_steps)
		return flow->conversion;
	return (!opts->branches || flow->hidden) && flow->period >= MIN_SHORTCUT_PERIOD;
}

u64 cs_flow__now(const struct cs_flow *flow)
{
	return cs_clock__time_at(&flow->clock, flow->insns);
}

/* Make @edge the instruction at @offset in the step's first block, as if it were no branch. */
static void set_insn(const struct cs_flow *flow, struct cs_edge *edge, const struct cs_step *step,
		     unsigned int offset)
{
	const u8 *code = step->block->code + offset;

	edge->from = step->ip + offset;
	edge->flags = cs_flow__transaction_flag(flow);
	edge->insn_len = cs_insn__size(step->block->isa, code);
	edge->type = edge->new_type = PERF_BR_UNKNOWN;
	edge->indirect = edge->is_eret = edge->is_exception = false;
	put_unaligned_le32(edge->insn_len == 4 ? get_unaligned_le32(code) :
						 get_unaligned_le16(code),
			   edge->insn);
}

/* @to is 0 if it is not known. */
static void name_return(const struct cs_runner *runner, struct cs_edge *edge, u64 to)
{
	const struct cs_entry *entry = cs_calls__innermost(runner);
	bool in_kernel = to && !runner->task->depth && to >= runner->kernel_floor;

	edge->flags &= ~(PERF_IP_FLAG_SYSCALLRET | PERF_IP_FLAG_INTERRUPT);
	edge->flags |= entry && entry->is_syscall && !in_kernel ? PERF_IP_FLAG_SYSCALLRET :
								  PERF_IP_FLAG_INTERRUPT;
}

static void set_last_insn(const struct cs_flow *flow, struct cs_edge *edge,
			  const struct cs_step *step)
{
	static const u32 taken_flags[] = {
		[CS_INSN_JUMP] = PERF_IP_FLAG_BRANCH,
		[CS_INSN_CALL] = PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_CALL,
		[CS_INSN_RETURN] = PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_RETURN,
		[CS_INSN_ERET] = PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_RETURN,
	};
	const struct cs_insn *last = &step->block->last;

	set_insn(flow, edge, step, step->block->size - last->size);
	if (!cs_insn__is_branch(last))
		return;
	if (!(step->atoms & 1)) {
		edge->flags |= PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_CONDITIONAL |
			       PERF_IP_FLAG_NOT_TAKEN;
		return;
	}

	edge->indirect = last->indirect;
	edge->type = cs_history__type(last);
	edge->flags |= taken_flags[last->kind];
	/* perf has no name for a conditional call or return. */
	if (last->kind == CS_INSN_JUMP && last->conditional)
		edge->flags |= PERF_IP_FLAG_CONDITIONAL;
	edge->is_eret = last->kind == CS_INSN_ERET;
	if (edge->is_eret)
		name_return(&flow->runner, edge, 0);
}

int cs_flow__take_edge(struct cs_flow *flow, u64 addr)
{
	struct cs_edge *edge = &flow->edge;
	int err = 0;

	if (edge->is_eret)
		name_return(flow->source, edge, addr);
	if (flow->with_stack || edge->is_eret || flow->in_gap)
		err = cs_calls__follow(flow->source, &flow->runner, edge, addr, flow->with_stack);
	if (flow->history.size && !flow->in_gap &&
	    cs_runner__same_thread(flow->source, &flow->runner))
		cs_history__add(&flow->history, edge->from, addr,
				cs_synth__entry_flags(flow, addr));
	if (!err)
		err = cs_synth__branch(flow, addr);
	flow->entry_cycles = cs_flow__cycles_at(flow, flow->insns).cycles;
	/* Should the trace end now, it ends at an instruction that has not run. */
	*edge = (struct cs_edge){ .from = addr };
	flow->source = &flow->runner;

	if (flow->in_gap)
		flow->runner.task->has_run = true;
	flow->in_gap = false;
	return err;
}

int cs_flow__visit(struct cs_flow *flow, u64 addr)
{
	int err = cs_flow__arrive(flow, addr);

	flow->edge = (struct cs_edge){ .from = addr };
	return err ?: cs_synth__instruction(flow, &flow->runner, &flow->edge, flow->insns, 1);
}

static unsigned int insn_offset(const struct cs_block *block, unsigned int index)
{
	unsigned int offset = 0;

	if (block->isa != CS_ISA_T32)
		return 4 * index;
	while (index--)
		offset += cs_insn__size(CS_ISA_T32, block->code + offset);
	return offset;
}

/* Does each instruction of @block have a sample, in which nothing is counted or left out? */
static bool samples_are_alike(const struct cs_flow *flow, const struct cs_block *block)
{
	return flow->period == 1 && !*flow->phase && block->isa != CS_ISA_T32 &&
	       !flow->cycles[1].cycles && !flow->samples->to_skip && flow->samples->fast.cache;
}

/* For such a block, which has just been passed. */
static int sample_each(struct cs_flow *flow, const struct cs_step *step)
{
	unsigned int left = step->block->insns;
	struct cs_edge insn;
	int err = 0;

	while (!err && left--) {
		if (left)
			set_insn(flow, &insn, step, 4 * (step->block->insns - 1 - left));
		err = cs_synth__instructions(flow, left ? &insn : &flow->edge, flow->insns - left,
					     &left);
	}
	return err;
}

int cs_flow__walk_block(struct cs_flow *flow, const struct cs_step *step)
{
	const struct cs_block *block = step->block;
	unsigned int done = 0;
	u64 before = flow->insns, until;
	int err = 0;

	if (flow->observer)
		cs_observer__show_blocks(flow, step, 1, block->insns);
	flow->insns += block->insns;
	set_last_insn(flow, &flow->edge, step);
	flow->source = &flow->runner;
	flow->last = *step;
	flow->last_is_current = true;
	if (samples_are_alike(flow, block))
		return sample_each(flow, step);

	while (!err &&
	       (until = cs_flow__until_sample(flow, before + done)) <= block->insns - done) {
		struct cs_edge insn = flow->edge;
		u64 period = *flow->phase + until;

		done += until;
		*flow->phase = 0;
		if (flow->period_ns)
			flow->next_time =
				flow->period_ns *
				(cs_clock__time_at(&flow->clock, before + done) / flow->period_ns +
				 1);
		if (done < block->insns)
			set_insn(flow, &insn, step, insn_offset(block, done - 1));
		err = cs_synth__instruction(flow, &flow->runner, &insn, before + done, period);
	}
	*flow->phase += block->insns - done;
	return err;
}

void cs_flow__switch(struct cs_flow *flow, const struct cs_runner *runner)
{
	if (!cs_runner__same_thread(runner, &flow->runner) || runner->task->flow != flow)
		cs_history__clear(&flow->history);
	runner->task->flow = flow;

	if (flow->source == &flow->runner && !flow->in_gap) {
		thread__put(flow->previous.thread);
		flow->previous = flow->runner;
		flow->source = &flow->previous;
	} else {
		thread__put(flow->runner.thread);
	}
	flow->runner = *runner;
	flow->since = cs_flow__now(flow);
}

/* The number that a block which ends in an A64 SVC has put in x8, or -1. */
static int syscall_number(const struct cs_block *block)
{
	for (int offset = block->size - 8; block->isa == CS_ISA_A64 && offset >= 0; offset -= 4) {
		u32 op = get_unaligned_le32(block->code + offset);

		if ((op & 0x7fe0001f) == 0x52800008) /* MOVZ */
			return op >> 5 & 0xffff;
		if ((op & 0x1f) == 8)
			break;
	}
	return -1;
}

/* As BRBE's driver has them. */
static void set_exception_type(struct cs_edge *edge, const struct cs_event *event)
{
	static const u8 types[][2] = {
		[3] = { PERF_BR_IRQ }, /* a trap */
		[4] = { PERF_BR_SERROR },
		[10] = { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_ALGN },
		[11] = { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_INST },
		[12] = { PERF_BR_EXTEND_ABI, PERF_BR_NEW_FAULT_DATA },
		[14] = { PERF_BR_IRQ },
	};

	if (event->exception == CS_EXCEPTION_CALL) {
		edge->type = PERF_BR_SYSCALL;
	} else if (event->value < ARRAY_SIZE(types)) {
		edge->type = types[event->value][0];
		edge->new_type = types[event->value][1];
	}
}

int cs_flow__exception(struct cs_flow *flow, const struct cs_event *event, struct cs_space *space)
{
	bool is_call = event->exception == CS_EXCEPTION_CALL;
	bool ran_up_to = flow->last_is_current &&
			 flow->last.ip + flow->last.block->size == event->addr;
	struct cs_edge edge = {
		.from = event->addr,
		.flags = PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_CALL | cs_flow__transaction_flag(flow),
		.is_exception = true,
		.entry = { .addr = event->addr,
			   .is_fault = event->exception == CS_EXCEPTION_FAULT,
			   .number = -1 },
	};
	size_t size;
	int err;

	if (is_call)
		edge.from -= ran_up_to		      ? flow->last.block->last.size :
			     event->isa == CS_ISA_T32 ? 2 :
							4;
	err = cs_flow__arrive(flow, edge.from);

	size = cs_space__read(space, edge.from, edge.insn, sizeof(edge.insn));
	if (size >= 2 && size >= cs_insn__size(event->isa, edge.insn))
		edge.insn_len = cs_insn__size(event->isa, edge.insn);

	/* HVC and SMC are calls too, but user space cannot make them. */
	if (is_call && edge.insn_len)
		edge.entry.is_syscall = cs_insn__classify(event->isa, edge.insn, edge.from).kind ==
					CS_INSN_SVC;
	else if (is_call)
		edge.entry.is_syscall = cs_runner__in_user_space(&flow->runner, edge.from);
	if (edge.entry.is_syscall && ran_up_to)
		edge.entry.number = syscall_number(flow->last.block);

	edge.flags |= edge.entry.is_syscall ? PERF_IP_FLAG_SYSCALLRET : PERF_IP_FLAG_INTERRUPT;
	if (event->exception == CS_EXCEPTION_INTERRUPT)
		edge.flags |= PERF_IP_FLAG_ASYNC;

	set_exception_type(&edge, event);
	if (flow->observer)
		cs_observer__show_stop(flow, edge.from, &edge);
	flow->edge = edge;
	flow->source = &flow->runner;
	flow->last_is_current = false;
	cs_calls__enter(&flow->runner, &edge);
	return err;
}

void cs_flow__abort_transaction(struct cs_flow *flow)
{
	/* A branch whose target has not run gives way to the abort. */
	if (!flow->in_gap && !flow->edge.is_exception) {
		if (flow->observer)
			cs_observer__show_stop(flow, /*addr=*/0, /*exception=*/NULL);
		flow->edge.flags = PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_TX_ABORT;
		flow->edge.indirect = false;
		flow->edge.type = PERF_BR_UNKNOWN;
	}
	flow->in_transaction = false;
}

/*
 * With --itrace=l, the instructions left over at a gap get a sample, lest their branches be lost.
 */
static int sample_remainder(struct cs_flow *flow)
{
	u64 period = *flow->phase;
	struct cs_edge insn;

	if (!flow->opts->last_branch || !flow->history.size || !period || !flow->last.block)
		return 0;

	*flow->phase = 0;
	set_last_insn(flow, &insn, &flow->last);
	return cs_synth__instruction(flow, flow->source, &insn, flow->insns, period);
}

int cs_flow__end(struct cs_flow *flow, u64 addr)
{
	struct cs_edge *edge = &flow->edge;
	int err;

	/* The thread is back, though none of its code can be followed. */
	if (flow->in_gap)
		return addr ? cs_calls__follow(&flow->runner, &flow->runner, edge, addr,
					       flow->with_stack) :
			      0;

	err = addr ? cs_flow__arrive(flow, addr) : 0;
	if (addr)
		*edge = (struct cs_edge){ .from = addr };
	if (flow->observer)
		cs_observer__show_stop(flow, addr, /*exception=*/NULL);
	if (!err)
		err = sample_remainder(flow);

	edge->flags |= PERF_IP_FLAG_TRACE_END;
	if (!err && cs_edge__is_taken(edge))
		err = cs_calls__follow(flow->source, &flow->runner, edge, 0, flow->with_stack);
	if (!err)
		err = cs_synth__branch(flow, 0);

	*edge = trace_begin;
	flow->source = &flow->runner;
	flow->last.block = NULL;
	flow->last_is_current = false;
	flow->in_gap = true;
	/* For --itrace=L it goes on across a system call, as a hardware branch stack does. */
	if (flow->opts->last_branch)
		cs_history__clear(&flow->history);
	return err;
}
