// SPDX-License-Identifier: GPL-2.0
#include "calls.h"
#include "util/addr_location.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/symbol.h"
#include "util/thread-stack.h"
#include "util/thread.h"
#include <linux/hash.h>
#include <string.h>

/* How far up the stack a return, a longjmp() or a thrown exception is followed. */
#define MAX_UNWIND 1024

static int stack_event(const struct cs_runner *runner, u32 flags, u64 from, u64 to, u16 insn_len)
{
	/* With the trace number unchanging, the stack is flushed only when we ask. */
	return thread_stack__event(runner->thread, runner->cpu, flags, from, to, insn_len,
				   /*trace_nr=*/1, /*callstack=*/true, /*br_stack_sz=*/0,
				   /*mispred_all=*/false);
}

/* A stack takes its frames from a store for all, as its memory is never given back. */
static int push_call(const struct cs_runner *runner, u32 flags, u64 from, u64 to, u16 insn_len)
{
	struct cs_task *task = runner->task;

	if (unlikely(thread_stack__depth(runner->thread, runner->cpu) >=
		     MAX_UNWIND + task->more_frames)) {
		if (*runner->spare_frames) {
			--*runner->spare_frames;
			task->more_frames++;
		} else {
			pr_warning_once(
				"CS ETM Trace: A call stack is too deep, and begins again.\n");
			thread_stack__flush(runner->thread);
		}
	}
	return stack_event(runner, flags, from, to, insn_len);
}

static int push(const struct cs_runner *runner, u64 return_addr)
{
	return push_call(runner, PERF_IP_FLAG_CALL, return_addr, ~return_addr, 0);
}

void cs_calls__chain(const struct cs_runner *runner, u64 ip, struct ip_callchain *chain,
		     size_t size)
{
	thread_stack__sample(runner->thread, runner->cpu, chain, size, ip, runner->kernel_floor);
}

/* Of the chain's first @size entries, the first return address from @low to @high; or 0. */
static u64 find_frame(const struct cs_runner *runner, size_t size, u64 low, u64 high)
{
	struct {
		struct ip_callchain chain;
		u64 ips[MAX_UNWIND];
	} frames;

	cs_calls__chain(runner, low, &frames.chain, size);
	for (size_t i = 2; i < frames.chain.nr; i++) {
		if (frames.ips[i] >= low && frames.ips[i] <= high)
			return frames.ips[i];
	}
	return 0;
}

/* perf would search the whole of a deep stack for a frame that it lacks. */
static bool is_out_of_reach(const struct cs_runner *runner, u64 return_addr)
{
	return runner->task->more_frames &&
	       thread_stack__depth(runner->thread, runner->cpu) > MAX_UNWIND &&
	       !find_frame(runner, /*size=*/4, return_addr, return_addr) &&
	       !find_frame(runner, MAX_UNWIND, return_addr, return_addr);
}

/* Drop the newest frame that returns to @return_addr, and those above it. */
static int pop(const struct cs_runner *runner, u64 return_addr)
{
	if (is_out_of_reach(runner, return_addr))
		return 0;
	return stack_event(runner, PERF_IP_FLAG_RETURN, ~0ULL, return_addr, 0);
}

void cs_calls__forget(struct cs_task *task, struct thread *thread)
{
	task->has_left = false;
	task->depth = task->nr_signals = 0;
	if (thread)
		thread_stack__flush(thread);
}

#define FUNCTION_BITS 8

/* The function that an address was found in. It is empty if there was none. */
struct cs_function {
	u64 epoch, addr;
	u64 start, end;
};

static struct cs_function look_up_function(const struct cs_runner *runner, u64 addr)
{
	struct cs_function function = { .epoch = runner->leader->epoch, .addr = addr };
	struct addr_location al;

	addr_location__init(&al);
	if (thread__find_symbol(runner->thread, cs_runner__cpumode(runner, addr), addr, &al)) {
		function.start = addr - (al.addr - al.sym->start);
		function.end = function.start + (al.sym->end - al.sym->start);
	}
	addr_location__exit(&al);
	return function;
}

/* The function at @addr; false if it has no symbol. Every indirect jump asks. */
static bool find_function(const struct cs_runner *runner, u64 addr, u64 *start, u64 *end)
{
	struct cs_task *leader = runner->leader;
	struct cs_function spare = {}, *function = &spare;

	if (!leader->functions)
		leader->functions = calloc(1 << FUNCTION_BITS, sizeof(*leader->functions));
	if (leader->functions && !cs_runner__is_lent(runner))
		function = &leader->functions[hash_64(addr, FUNCTION_BITS)];
	if (function->epoch != leader->epoch || function->addr != addr)
		*function = look_up_function(runner, addr);

	*start = function->start;
	*end = function->end;
	return function->end;
}

/* A jump into the middle of a function that is on the stack leaves all that it had called. */
static int unwind(const struct cs_runner *runner, u64 from, u64 to)
{
	u64 start, end, frame;

	if (!find_function(runner, to, &start, &end) || to == start ||
	    (from >= start && from < end))
		return 0;

	frame = find_frame(runner, MAX_UNWIND, start + 1, end);
	return frame ? pop(runner, frame) : 0;
}

static int follow_branch(const struct cs_runner *runner, const struct cs_edge *edge, u64 to)
{
	size_t depth = thread_stack__depth(runner->thread, runner->cpu);
	int err;

	if (edge->flags & PERF_IP_FLAG_CALL)
		return push_call(runner, edge->flags, edge->from, to ?: ~0ULL, edge->insn_len);
	if (!to || !edge->indirect)
		return 0;

	err = edge->flags & PERF_IP_FLAG_RETURN ? pop(runner, to) : 0;
	if (err || !depth || depth != thread_stack__depth(runner->thread, runner->cpu))
		return err;
	return unwind(runner, edge->from, to);
}

void cs_calls__enter(const struct cs_runner *runner, const struct cs_edge *edge)
{
	struct cs_task *task = runner->task;

	if (cs_runner__in_user_space(runner, edge->from) && !cs_runner__is_lent(runner)) {
		task->left = edge->entry;
		task->has_left = true;
		task->depth = 0;
		return;
	}

	if (task->depth == CS_MAX_NESTING)
		memmove(task->nesting, task->nesting + 1, --task->depth * sizeof(*task->nesting));
	task->nesting[task->depth++] = edge->entry;
}

const struct cs_entry *cs_calls__innermost(const struct cs_runner *runner)
{
	const struct cs_task *task = runner->task;

	if (task->depth)
		return &task->nesting[task->depth - 1];
	return task->has_left ? &task->left : NULL;
}

/*
 * The thread is back in user space, but not where it left. Only a signal lets its frames live on.
 */
static int follow_signal(const struct cs_runner *runner, u64 to)
{
	struct cs_task *task = runner->task;
	u64 start, end;

	for (unsigned int i = task->nr_signals; i--;) {
		if (cs_entry__resumes_at(&task->signals[i], to)) {
			task->nr_signals = i;
			return pop(runner, task->signals[i].addr);
		}
	}

	/* Anything but the start of a function means that it ran where it was not traced. */
	if (find_function(runner, to, &start, &end) && to != start) {
		cs_calls__forget(task, runner->thread);
		return 0;
	}
	if (task->left.number == NR_RT_SIGRETURN)
		return 0;

	if (task->nr_signals == CS_MAX_SIGNALS)
		memmove(task->signals, task->signals + 1,
			--task->nr_signals * sizeof(*task->signals));
	task->signals[task->nr_signals++] = task->left;
	return push(runner, task->left.addr);
}

/* @runner goes on at @to after an exception return, or after a gap that may hide one. */
static int follow_resumption(const struct cs_runner *runner, const struct cs_edge *edge, u64 to,
			     bool with_stack)
{
	struct cs_task *task = runner->task;
	bool to_user = cs_runner__in_user_space(runner, to) && !cs_runner__is_lent(runner);
	const struct cs_entry *entry = to_user && task->has_left ? &task->left : NULL;
	int err;

	if (!to_user && task->depth &&
	    (edge->is_eret || cs_entry__resumes_at(&task->nesting[task->depth - 1], to)))
		entry = &task->nesting[--task->depth];
	if (to_user) {
		task->has_left = false;
		task->depth = 0;
	}

	if (!with_stack)
		return 0;
	if (entry && entry->is_reborn) {
		cs_calls__forget(task, runner->thread);
		return 0;
	}
	if (!entry && edge->is_eret) {
		/* A new thread, or one that was in the kernel when its trace began. */
		return to_user ? thread_stack__flush(runner->thread) : 0;
	}
	if (!entry)
		return is_out_of_reach(runner, to) ? 0 : stack_event(runner, edge->flags, 0, to, 0);

	err = entry->on_stack ? pop(runner, entry->addr) : 0;
	if (err || !to_user || cs_entry__resumes_at(entry, to))
		return err;
	return follow_signal(runner, to);
}

/* An exception return to where tracing is off. */
static int follow_exit(const struct cs_runner *runner, bool with_stack)
{
	struct cs_task *task = runner->task;
	const struct cs_entry *entry = cs_calls__innermost(runner);

	task->depth -= !!task->depth;
	if (!with_stack)
		return 0;
	if (!entry)
		return thread_stack__flush(runner->thread);
	return entry->on_stack ? pop(runner, entry->addr) : 0;
}

int cs_calls__follow(const struct cs_runner *source, const struct cs_runner *target,
		     const struct cs_edge *edge, u64 to, bool with_stack)
{
	struct cs_task *task = source->task;

	if ((edge->flags & PERF_IP_FLAG_TRACE_BEGIN) || (edge->is_eret && to))
		return follow_resumption(target, edge, to, with_stack);
	if (edge->is_eret)
		return follow_exit(source, with_stack);
	if (!with_stack || (edge->is_exception && !to))
		return 0;
	if (!edge->is_exception)
		return follow_branch(source, edge, to);

	(task->depth ? &task->nesting[task->depth - 1] : &task->left)->on_stack = true;
	return push(source, edge->entry.addr);
}
