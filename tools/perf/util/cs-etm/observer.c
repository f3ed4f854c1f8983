// SPDX-License-Identifier: GPL-2.0
#include "observer.h"
#include "util/thread.h"
#include "util/time-utils.h"

static bool is_wanted(struct cs_flow *flow)
{
	const struct itrace_synth_opts *opts = flow->opts;
	struct cs_task *task = flow->runner.task;

	/* A thread's name changes only with its process's epoch. */
	if (unlikely(task->filtered_in != flow->runner.leader->epoch)) {
		task->filtered_in = flow->runner.leader->epoch;
		task->is_filtered = thread__is_filtered(flow->runner.thread);
	}
	if (task->is_filtered || flow->hidden)
		return false;
	if (likely(!opts->range_num))
		return true;

	flow->since = cs_clock__time_at(&flow->clock, flow->insns + 1);
	return !perf_time__ranges_skip_sample(opts->ptime_range, opts->range_num, flow->since);
}

void cs_observer__show_steps(struct cs_flow *flow, const struct cs_step *steps, unsigned int nr)
{
	if (likely(is_wanted(flow))) {
		flow->is_observed = true;
		flow->observer->ran(flow->observer, flow, steps, nr);
	} else if (flow->is_observed) {
		flow->is_observed = false;
		flow->observer->stopped(flow->observer, flow, steps->ip, /*exception=*/NULL);
	}
}

void cs_observer__show_stop(struct cs_flow *flow, u64 addr, const struct cs_edge *exception)
{
	if (exception && is_wanted(flow)) {
		flow->is_observed = true;
		flow->observer->stopped(flow->observer, flow, addr, exception);
	} else if (flow->is_observed) {
		flow->is_observed = false;
		flow->observer->stopped(flow->observer, flow, addr, /*exception=*/NULL);
	}
}
