// SPDX-License-Identifier: GPL-2.0
#include "attach.h"
#include "util/evlist.h"
#include "util/evsel.h"

/* A thread's stacks at one instruction. It is freed with free(). */
struct cs_moment {
	u64 ip;
	struct branch_stack *stack;
	struct ip_callchain *chain;
};

void cs_attach__announce(struct evlist *evlist, const struct itrace_synth_opts *opts)
{
	u64 added = (opts->add_callchain ? PERF_SAMPLE_CALLCHAIN : 0) |
		    (opts->add_last_branch ? PERF_SAMPLE_BRANCH_STACK : 0);
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		evsel->synth_sample_type |= added & ~evsel->core.attr.sample_type;
}

static struct cs_moment *findnew_moment(struct cs_moment **place,
					const struct itrace_synth_opts *opts)
{
	struct cs_moment *moment = *place;
	size_t stack_size = sizeof(*moment->stack) +
			    opts->last_branch_sz * sizeof(struct branch_entry);

	if (moment)
		return moment;

	/* With room for the first context's marker, and for a kernel address and its marker. */
	moment = malloc(sizeof(*moment) + stack_size + sizeof(*moment->chain) +
			(opts->callchain_sz + 3) * sizeof(u64));
	if (moment) {
		moment->stack = (void *)(moment + 1);
		moment->chain = (void *)moment->stack + stack_size;
	}
	*place = moment;
	return moment;
}

static void capture(struct cs_moment *moment, struct cs_flow *flow, u64 ip)
{
	moment->ip = ip;
	cs_history__copy(&flow->history, moment->stack);
	if (flow->opts->add_callchain)
		cs_calls__chain(&flow->runner, ip, moment->chain, flow->opts->callchain_sz + 1);
}

int cs_attach__note_exception(struct cs_flow *flow)
{
	bool in_kernel = !cs_runner__in_user_space(&flow->runner, flow->edge.from);
	struct cs_moment *moment = findnew_moment(&flow->runner.task->struck[in_kernel],
						  flow->opts);

	if (!moment)
		return -ENOMEM;
	capture(moment, flow, flow->edge.entry.addr);
	return 0;
}

/*
 * The sample's own address, in front of what @user had when it entered the kernel, if it is known.
 */
static void describe(struct cs_moment *moment, const struct perf_sample *sample,
		     const struct cs_moment *user, const struct itrace_synth_opts *opts)
{
	struct ip_callchain *chain = moment->chain;

	*moment->stack = (struct branch_stack){ .hw_idx = -1ULL };
	chain->nr = 2;
	chain->ips[0] = sample->cpumode == PERF_RECORD_MISC_USER ? PERF_CONTEXT_USER :
								   PERF_CONTEXT_KERNEL;
	chain->ips[1] = sample->ip;
	if (!user)
		return;

	memcpy(moment->stack, user->stack, struct_size(user->stack, entries, user->stack->nr));
	if (opts->add_callchain) {
		memcpy(chain->ips + 2, user->chain->ips, user->chain->nr * sizeof(*chain->ips));
		chain->nr += user->chain->nr;
	}
}

int cs_attach__sample(struct cs_stage *stage, struct perf_sample *sample)
{
	struct cs_task *task = cs_world__task(&stage->world, sample->machine_pid, sample->tid,
					      sample->cpu);
	bool in_kernel = sample->cpumode != PERF_RECORD_MISC_USER;
	bool timed = stage->timing == CS_TIMING_ABSOLUTE;
	struct cs_moment *moment;
	struct cs_flow *flow;
	bool is_running;

	if (!task || !findnew_moment(&stage->moment, stage->opts))
		return -ENOMEM;

	moment = task->struck[in_kernel];
	flow = task->flow;
	/*
	 * The timestamp that brings the sample's record may come only after the handler's return.
	 */
	is_running = timed && flow && flow->runner.task == task && !flow->in_gap;
	if (!moment || moment->ip != sample->ip ||
	    !(is_running || cs_task__is_handling(task, sample->ip))) {
		/* A tracepoint, or an event in code that is not traced. Only time can place it. */
		moment = stage->moment;
		if (is_running && in_kernel &&
		    !cs_runner__in_user_space(&flow->runner, flow->edge.from))
			capture(moment, flow, sample->ip);
		else
			describe(moment, sample,
				 timed && in_kernel && task->has_left && !task->left.is_reborn ?
					 task->struck[0] :
					 NULL,
				 stage->opts);
	}

	if (stage->opts->add_callchain && !sample->callchain)
		sample->callchain = moment->chain;
	if (stage->opts->add_last_branch && !sample->branch_stack) {
		sample->branch_stack = moment->stack;
		sample->no_hw_idx = false;
	}
	return 0;
}
