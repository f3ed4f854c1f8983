// SPDX-License-Identifier: GPL-2.0
/* Emptying a flow's queue, with no more work for each step than the samples call for. */
#include "observer.h"
#include "util/session.h"

/* The first step that takes the count of instructions past @insns; failing that, the last. */
static unsigned int step_beyond(const struct cs_flow *flow, u64 insns)
{
	unsigned int low = flow->head, high = flow->tail - 1;

	if (low == high || flow->steps[high - 1].insns <= insns)
		return high;
	while (low < high) {
		unsigned int middle = (low + high) / 2;

		if (flow->steps[middle].insns <= insns)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static u64 last_unsampled_insn(const struct cs_flow *flow)
{
	u64 until = cs_flow__until_sample(flow, flow->insns);

	/*
	 * The clock holds only up to the next timestamp, but all in the queue precede the sample.
	 */
	if (flow->period_ns && flow->stamped_end > flow->head &&
	    flow->steps[flow->stamped_end - 1].timestamp)
		return flow->stamped_end - 1 > flow->head ?
			       flow->steps[flow->stamped_end - 2].insns :
			       flow->insns;
	return flow->insns + min(until - 1, UINT64_MAX - flow->insns);
}

static u64 last_insn_within_horizon(const struct cs_flow *flow)
{
	const struct cs_clock *clock = &flow->clock;

	if (clock->time > flow->horizon)
		return 0;
	if (clock->limit <= flow->horizon)
		return UINT64_MAX;
	return clock->insns +
	       (min(flow->horizon - clock->time, (u64)UINT_MAX) + 1) * CS_INSNS_PER_NS - 1;
}

/* The time of the first timestamp from step @index on. */
static u64 limit_from(const struct cs_flow *flow, unsigned int index)
{
	while (index < flow->stamped_end && !flow->steps[index].timestamp)
		index++;
	return index < flow->stamped_end ?
		       tsc_to_perf_time(flow->steps[index].timestamp, flow->conversion) :
		       flow->last_limit;
}

static void limit_clock(struct cs_flow *flow, unsigned int index)
{
	if (flow->conversion)
		flow->clock.limit = limit_from(flow, index);
}

/* Set @clock by the timestamp of step @index. */
static void set_clock(const struct cs_flow *flow, struct cs_clock *clock, unsigned int index)
{
	const struct cs_step *step = &flow->steps[index];
	u64 insns = index > flow->head ? step[-1].insns : flow->insns;

	/* If no sample was due, the user has set the clock past what was queued. */
	clock->time = max(clock->time, tsc_to_perf_time(step->timestamp, flow->conversion));
	clock->insns = max(clock->insns, insns + cs_step__before_stamp(*step));
}

static void take_timestamp(struct cs_flow *flow, unsigned int index)
{
	if (flow->conversion)
		set_clock(flow, &flow->clock, index);
	flow->timestamp = flow->steps[index].timestamp;
	flow->steps[index].timestamp = 0;
}

/* The last step from the first to before @end that has a timestamp; -1 if there is none. */
static int last_stamped_step(const struct cs_flow *flow, unsigned int end)
{
	for (end = min(end, flow->stamped_end); end-- > flow->head;) {
		if (flow->steps[end].timestamp)
			return end;
	}
	return -1;
}

u64 cs_flow__time_ahead(const struct cs_flow *flow, unsigned int steps, u64 insns)
{
	int stamped = last_stamped_step(flow, flow->head + steps + 1);
	struct cs_clock clock = flow->clock;

	if (stamped >= 0) {
		set_clock(flow, &clock, stamped);
		clock.limit = limit_from(flow, stamped + 1);
	}
	return cs_clock__time_at(&clock, flow->insns + insns);
}

/* The steps before @index have been dealt with, up to the branch into that one. */
static void move_to_step(struct cs_flow *flow, unsigned int index)
{
	int stamped = last_stamped_step(flow, index);

	if (index == flow->head)
		return;

	if (flow->observer)
		cs_observer__show_steps(flow, flow->steps + flow->head, index - flow->head);
	if (stamped >= 0) {
		take_timestamp(flow, stamped);
		limit_clock(flow, index);
	}
	if (flow->period > 1)
		*flow->phase += flow->steps[index - 1].insns - flow->insns;
	flow->insns = flow->steps[index - 1].insns;
	flow->edge = (struct cs_edge){ .from = flow->steps[index].ip };
	flow->head = index;
}

/*
 * The last step from which those before @end have enough branches to fill the history; or the
 * first.
 */
static unsigned int history_start(const struct cs_flow *flow, unsigned int end)
{
	for (unsigned int branches = 0; end > flow->head && branches < flow->history.size;)
		branches += flow->steps[--end].branches;
	return end;
}

/*
 * Pass over the steps before the next sample, noting only the branches that its history needs. If
 * @lazily, those stay in the queue if they are few, since more steps may yet take their place.
 */
static void skip_steps(struct cs_flow *flow, bool lazily)
{
	unsigned int end = step_beyond(flow, last_unsampled_insn(flow));
	unsigned int first = history_start(flow, end);

	/* The next taken branch has cycles to take, so it must be walked. */
	if (flow->history.size &&
	    flow->entry_cycles != cs_flow__cycles_at(flow, flow->insns).cycles)
		return;

	if (lazily && end - first < CS_FLOW_STEPS / 4)
		end = first;
	cs_history__add_steps(&flow->history, flow->steps + first, end - first, &flow->runner,
			      cs_flow__transaction_flag(flow));
	move_to_step(flow, end);
}

static void enter_step(struct cs_flow *flow)
{
	if (flow->steps[flow->head].timestamp) {
		take_timestamp(flow, flow->head);
		limit_clock(flow, flow->head);
	}
}

/* The first step that may not be counted until other CPUs or the sideband have caught up. */
static unsigned int first_step_too_late(const struct cs_flow *flow)
{
	unsigned int index = flow->head;

	/*
	 * A step's timestamp is before the next record, and counts need no order among CPUs.
	 * Without a clock, it is the other CPUs that tell when that record comes.
	 */
	if (flow->conversion) {
		int stamped = last_stamped_step(flow, flow->tail);

		return stamped >= 0 ? (unsigned int)stamped :
				      step_beyond(flow, last_insn_within_horizon(flow));
	}
	if (flow->timestamp > flow->horizon)
		return index;
	if (flow->horizon == UINT64_MAX)
		return flow->tail - 1;
	while (index < flow->stamped_end && flow->steps[index].timestamp <= flow->horizon)
		index++;
	return index < flow->stamped_end ? index : flow->tail - 1;
}

static int learn_step(struct cs_flow *flow, const struct cs_step_key *key)
{
	struct cs_step *step = &flow->steps[flow->head];
	int err;

	enter_step(flow);
	flow->head++;
	cs_tally__begin_step(&flow->samples->tally);
	do {
		err = cs_flow__arrive(flow, step->ip) ?: cs_flow__walk_block(flow, step);
	} while (!err && cs_step__advance(step));
	if (!err)
		err = cs_flow__arrive(flow, step[1].ip);
	return err ?: cs_tally__end_step(&flow->samples->tally, key);
}

/* Count the steps whose samples are the same each time that they run. */
static int count_steps(struct cs_flow *flow)
{
	const struct cs_runner *runner = &flow->runner;
	struct cs_tally *tally = &flow->samples->tally;
	u64 mode = (u64)(runner->el << 2 | runner->guest << 1 | flow->in_transaction) << 32;
	unsigned int end = first_step_too_late(flow);
	struct cs_step_key key = {
		.epoch = runner->leader->epoch,
		.setting = cs_tally__setting(tally, runner->tid, runner->cpu),
	};

	if (flow->period > 1)
		end = min(end, step_beyond(flow, last_unsampled_insn(flow)));

	for (unsigned int i = flow->head; i < end; i++) {
		const struct cs_step *step = &flow->steps[i];
		int err;

		key.ip = step->ip;
		key.block = (uintptr_t)step->block;
		key.atoms_and_mode = mode | step->atoms;
		if (likely(cs_tally__repeat_step(tally, &key)))
			continue;

		move_to_step(flow, i);
		err = learn_step(flow, &key);
		if (err)
			return err;
	}
	move_to_step(flow, end);
	return 0;
}

int cs_flow__make_room(struct cs_flow *flow)
{
	int err = cs_flow__arrive(flow, flow->steps[flow->head].ip);

	skip_steps(flow, /*lazily=*/true);
	flow->tail -= flow->head;
	flow->stamped_end -= min(flow->stamped_end, flow->head);
	memmove(flow->steps, flow->steps + flow->head, flow->tail * sizeof(*flow->steps));
	flow->head = 0;
	return err;
}

static bool moves_stack(const struct cs_step *step)
{
	return step->atoms & cs_insn__may_move_stack(&step->block->last);
}

/* Pass over the steps that make no sample and leave the stack alone, if their turn has come. */
static void pass_steps(struct cs_flow *flow)
{
	unsigned int end = flow->head;
	u64 last_insn;

	if (!flow->steps[end].only_jumps || flow->period_ns)
		return;

	last_insn = last_unsampled_insn(flow);
	while (end + 1 < flow->tail && flow->steps[end].only_jumps &&
	       flow->steps[end].insns <= last_insn)
		end++;
	if (flow->horizon == UINT64_MAX ||
	    (flow->conversion && max(flow->clock.time, limit_from(flow, end)) <= flow->horizon))
		move_to_step(flow, end);
}

/*
 * Pass over the first step's blocks for as long as they make no sample and leave the stack alone.
 * Returns true if that is all of them. The last block of the queue is always walked.
 */
static bool pass_blocks(struct cs_flow *flow, struct cs_step *step)
{
	u64 room = min(cs_flow__until_sample(flow, flow->insns) - 1, (u64)UINT32_MAX), insns = 0;
	unsigned int last_atoms = flow->head + 1 == flow->tail ? 4 : 2, nr = 0;
	struct cs_step at = *step;
	bool more = true;

	if (flow->conversion)
		room = min(room, max(last_insn_within_horizon(flow), flow->insns) - flow->insns);
	else if (flow->timestamp > flow->horizon)
		return false;

	while (more && at.atoms >= last_atoms && !moves_stack(&at) &&
	       insns + at.block->insns <= room) {
		insns += at.block->insns;
		nr++;
		more = cs_step__advance(&at);
	}
	if (nr) {
		if (flow->observer)
			cs_observer__show_blocks(flow, step, nr, insns);
		*step = at;
		flow->insns += insns;
		*flow->phase += insns;
		flow->edge.from = at.ip;
		flow->edge.flags = 0;
	}
	return !more;
}

/* As cs_flow__drain(), for the first step alone. */
static int drain_step(struct cs_flow *flow, u64 *until)
{
	struct cs_step *step = &flow->steps[flow->head];
	int err;

	enter_step(flow);
	do {
		err = cs_flow__arrive(flow, step->ip);
		if (err || (flow->minds_only_calls && pass_blocks(flow, step)))
			break;

		*until = flow->conversion ?
				 cs_clock__time_at(&flow->clock, flow->insns + step->block->insns) :
				 flow->timestamp;
		/* A full queue can hold millions of samples, which Ctrl-C must not wait for. */
		if (*until > flow->horizon || session_done())
			return 1;
		err = cs_flow__walk_block(flow, step);
	} while (!err && cs_step__advance(step));
	flow->head++;
	return err;
}

int cs_flow__drain(struct cs_flow *flow, u64 *until)
{
	int ret = 0;

	limit_clock(flow, flow->head);
	while (!ret && flow->head < flow->tail) {
		/* The branch into the first step may be an exception or a return from one. */
		ret = cs_flow__arrive(flow, flow->steps[flow->head].ip);
		if (!ret && flow->counts_steps)
			ret = count_steps(flow);
		else if (!flow->every_branch)
			skip_steps(flow, /*lazily=*/false);
		else if (!ret && flow->minds_only_calls)
			pass_steps(flow);
		ret = ret ?: drain_step(flow, until);
	}
	if (ret <= 0)
		flow->head = flow->tail = flow->stamped_end = 0;
	return ret;
}
