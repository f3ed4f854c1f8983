// SPDX-License-Identifier: GPL-2.0
/*
 * Instructions are traced a run at a time: all those up to a branch or an exception. Whether a run
 * is traced, and so how it begins in the trace, is decided at its end.
 */
#include "tracer.h"
#include "qemu-internals.h"

#define FIFO_SIZE 64

static void drain(struct tracer *t)
{
	if (t->etm.packets.out.size)
		t->sink->take(t->sink, t->trace_id, &t->etm.packets.out);
}

static void put_timestamp(struct tracer *t)
{
	if (!t->timestamps)
		return;

	etm_packets__timestamp(&t->etm.packets, qemu__counter(t->cpu));
	t->last_timestamp = execution__cycles(t->cpu);
}

/* What may follow the packets of a branch or an exception. */
static inline void end_element(struct tracer *t, bool wants_timestamp)
{
	struct etm_packets *packets = &t->etm.packets;
	uint64_t now = execution__cycles(t->cpu);

	if (packets->cycle_threshold && now - t->last_count >= packets->cycle_threshold) {
		etm_packets__cycles(packets, now - t->last_count, 0);
		t->last_count = now;
	}
	/* Each sync wants one too. */
	if (t->timestamps &&
	    (wants_timestamp || !packets->has_timestamp ||
	     (t->timestamp_period && now - t->last_timestamp >= t->timestamp_period)))
		put_timestamp(t);
	if (packets->out.size >= FIFO_SIZE)
		drain(t);
}

/* Returns whether an ID that is traced has changed. */
static bool read_context(struct tracer *t, unsigned int el)
{
	struct etm_context *context = &t->etm.context;
	uint32_t context_id = qemu__read_sysreg(t->cpu, CONTEXTIDR_ELx(1));
	uint32_t vmid = t->kernel_el == 2 ? qemu__read_sysreg(t->cpu, CONTEXTIDR_ELx(2)) : 0;
	uint32_t tid = t->kernel_el == 2 ? vmid : context_id;
	bool changed = (context->has_context_id && context_id != context->context_id) ||
		       (context->has_vmid && vmid != context->vmid);

	if (tid != t->truth.tid)
		truth__publish(&t->truth);
	t->truth.tid = tid;
	context->context_id = context_id;
	context->vmid = vmid;
	context->el = el;
	return changed;
}

static bool traces_level(const struct tracer *t, unsigned int el)
{
	return t->traced_levels >> el & 1;
}

/* The CPU is at @addr in @el, by some other way than a branch. */
static void arrive(struct tracer *t, uint64_t addr, unsigned int el)
{
	t->run = addr;
	if (traces_level(t, el)) {
		read_context(t, el);
		return;
	}

	t->state = TRACER_OFF;
	truth__publish(&t->truth);
	if (el)
		execution__skip_to_eret(t->cpu, OBSERVER_TRACE);
}

static void begin_run(struct tracer *t, uint64_t addr, unsigned int el)
{
	if (t->state == TRACER_NEEDS_ADDRESS && addr == t->run) {
		etm__enter(&t->etm, addr);
	} else if (t->state == TRACER_OFF || addr != t->run) {
		etm__trace_on(&t->etm, addr);
		put_timestamp(t);
		t->last_count = execution__cycles(t->cpu);
		truth__on(&t->truth, el, addr);
	}
	t->state = TRACER_FOLLOWING;
}

/*
 * The run has reached @end. If any of it is traced, bring the trace to where its branch or
 * exception can be written. With @interrupted, the instruction at @end counts, but has not run.
 */
static inline bool trace_run(struct tracer *t, uint64_t end, unsigned int el, bool interrupted)
{
	uint64_t first = t->run;

	if (!traces_level(t, el))
		return false;

	if (!filter__admits_all(&t->filter)) {
		first = filter__run(&t->filter, el, t->run, end);
		if (first == end && !(interrupted && filter__admits(&t->filter, el, end))) {
			t->state = TRACER_OFF;
			return false;
		}
	}
	if (t->state != TRACER_FOLLOWING || first != t->run)
		begin_run(t, first, el);
	return true;
}

static void on_eret(struct tracer *t, const struct branch *branch, bool traced)
{
	if (traced) {
		etm__exception_return(&t->etm);
		end_element(t, true);
		t->state = TRACER_NEEDS_ADDRESS;
	}
	arrive(t, branch->to, branch->to_el);
}

/* A new context ID takes effect here. */
static void on_isb(struct tracer *t, const struct branch *branch, bool traced)
{
	bool changed = read_context(t, branch->to_el);

	if (!traced)
		return;

	etm__branch(&t->etm, ETM_BARRIER, branch->to, branch->to);
	if (changed)
		etm_packets__context(&t->etm.packets, &t->etm.context);
	end_element(t, true);
}

static void on_branch(void *opaque, const struct branch *branch)
{
	static const uint8_t flags[] = {
		[BRANCH_INDIRECT] = ETM_INDIRECT,
		[BRANCH_CALL] = ETM_LINK,
		[BRANCH_INDIRECT_CALL] = ETM_INDIRECT | ETM_LINK,
		[BRANCH_RETURN] = ETM_INDIRECT,
	};
	struct tracer *t = opaque;
	uint64_t end = branch->from + 4;
	bool traced = trace_run(t, end, branch->from_el, false);

	t->run = branch->to;
	if (traced)
		truth__branch(&t->truth, branch);

	if (branch->kind == BRANCH_ERET) {
		on_eret(t, branch, traced);
	} else if (branch->kind == BRANCH_ISB) {
		on_isb(t, branch, traced);
	} else if (traced) {
		etm__branch(&t->etm, flags[branch->kind] | (branch->taken ? ETM_TAKEN : 0), end,
			    branch->to);
		end_element(t, false);
	}
}

static void on_exception(void *opaque, const struct exception *exception)
{
	struct tracer *t = opaque;

	if (trace_run(t, exception->return_addr, exception->from_el,
		      exception->type != ETM_EXCEPTION_CALL)) {
		truth__exception(&t->truth, exception);
		etm_packets__exception(&t->etm.packets, exception->type, exception->return_addr);
		end_element(t, true);
		t->state = TRACER_NEEDS_ADDRESS;
	}
	arrive(t, exception->vector, exception->to_el);
}

static void on_start(void *opaque, uint64_t addr, unsigned int el)
{
	arrive(opaque, addr, el);
}

/* The CPU is in the middle of a run, which is not traced. */
static void restart(struct tracer *t)
{
	static const struct observer observer = { on_branch, on_exception, on_start };

	if (t->state != TRACER_OFF)
		put_timestamp(t);
	t->state = TRACER_OFF;
	etm_packets__flush(&t->etm.packets);
	drain(t);

	t->traced_levels = t->enabled ? t->allowed_levels & ~t->excluded_levels : 0;
	execution__observe(t->cpu, OBSERVER_TRACE, t->traced_levels ? &observer : NULL, t);
}

void tracer__break(struct tracer *tracer)
{
	restart(tracer);
	etm__disable(&tracer->etm);
}

void tracer__allow(struct tracer *tracer, unsigned int levels)
{
	if (levels == tracer->allowed_levels)
		return;

	tracer->allowed_levels = levels;
	restart(tracer);
}

void tracer__enable(struct tracer *tracer)
{
	tracer->enabled = true;
	tracer->kernel_el = qemu__el(tracer->cpu);
	tracer->truth.cpu = tracer->cpu;
	restart(tracer);
}

void tracer__disable(struct tracer *tracer)
{
	tracer->enabled = false;
	tracer__break(tracer);
	truth__off(&tracer->truth, tracer->kernel_el);
}
