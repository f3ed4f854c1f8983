// SPDX-License-Identifier: GPL-2.0
#include "stream.h"
#include "attach.h"
#include "gaps.h"
#include "guests.h"
#include "log.h"
#include "observer.h"
#include "pace.h"
#include "synth.h"
#include "util/debug.h"
#include "util/session.h"
#include "window.h"
#include <linux/zalloc.h>

struct cs_stream *cs_stream__new(struct cs_stage *stage, const struct cs_unit *unit,
				 const struct cs_chunks *chunks)
{
	struct cs_stream *stream = zalloc(sizeof(*stream));
	const struct itrace_synth_opts *opts = stage->opts;
	struct cs_config config = unit->config;

	if (!stream)
		return NULL;

	config.quick = opts->quick;
	if (opts->log)
		config.log_packet = cs_config__is_v7(&config) ? cs_log__v7_packet : cs_log__packet;
	stream->stage = stage;
	stream->unit = unit;
	/* A tool that sums samples shows no IPC. */
	stream->uses_cycles = cs_config__counts_cycles(&config) && !stage->observer &&
			      (!opts->sum || opts->cycles || opts->last_branch ||
			       opts->add_last_branch);
	stream->progress.cpu = unit->cpu;
	stream->chunk = chunks->list.items;
	stream->chunks_end = chunks->list.items + chunks->list.nr;
	stream->flow.phase = &stream->phase;
	stream->flow.observer = stage->observer;
	if (!cs_flow__init(&stream->flow, opts, stage->samples, unit->cpu,
			   stage->timing == CS_TIMING_ABSOLUTE ? &stage->conversion : NULL)) {
		config.shortcuts = cs_flow__allows_shortcuts(&stream->flow);
		stream->decoder = cs_decoder__new(&config, stage->engine, stage->world.images.code);
	}
	if (!stream->decoder) {
		pr_err("CS ETM Trace: Cannot make a decoder for CPU %d.\n", unit->cpu);
		cs_stream__delete(stream);
		return NULL;
	}
	stream->decoder->pool = stage->pool;
	return stream;
}

void cs_stream__delete(struct cs_stream *stream)
{
	if (!stream)
		return;

	cs_flow__exit(&stream->flow);
	cs_decoder__delete(stream->decoder);
	free(stream);
}

/* Sample the last branch before its target is decoded, but not before that is mapped. */
static int arrive(struct cs_stream *stream)
{
	if (!stream->flow.edge.is_exception)
		cs_space__resolve(stream->decoder->space, stream->event.addr, /*can_wait=*/false);
	return cs_flow__arrive(&stream->flow, stream->event.addr);
}

static int handle_timestamp(struct cs_stream *stream)
{
	u64 stamp = cs_pace__convert(stream, stream->event.value);
	int err = 0;

	if (stream->stage->timing == CS_TIMING_NONE)
		return 0;
	if (!stamp) {
		pr_warning_once(
			"CS ETM Trace: A timestamp is zero. If the trace unit has no clock, add Z to --itrace.\n");
		return 0;
	}

	/* If a gap comes next, what ends there is still of the old time. */
	if (!stream->event.addr) {
		stream->held_stamp = stamp;
		return 0;
	}
	if (stream->flow.every_branch)
		err = arrive(stream);
	cs_pace__set_stamp(stream, stamp);
	return err;
}

static struct cs_runner next_runner(const struct cs_stream *stream)
{
	enum cs_tid_source source = stream->stage->metadata->tid_source;
	const struct cs_context *context = &stream->event.context;
	const struct cs_runner *last = &stream->flow.runner;
	struct cs_runner next = { .cpu = last->cpu, .tid = stream->chunk->tid, .el = context->el };

	if (source == CS_TID_VMID && context->has_vmid)
		next.tid = context->vmid;
	else if (source == CS_TID_CONTEXT_ID && context->has_context_id)
		next.tid = context->context_id;

	/* The ID is in the VMID only where the host is at EL2. */
	next.host_tid = next.tid;
	if (source == CS_TID_VMID)
		cs_guests__identify(&stream->stage->world.tasks, &next,
				    stream->flow.in_gap ? NULL : last, &stream->event);
	return next;
}

static int handle_resume(struct cs_stream *stream)
{
	struct cs_flow *flow = &stream->flow;
	struct cs_runner *next = &stream->next;
	int err = 0;

	*next = next_runner(stream);
	/*
	 * If it can, the last branch waits for the code that it leads to, whose maps may be to
	 * come.
	 */
	if (!flow->in_gap && stream->event.addr && !cs_flow__is_returning(flow) &&
	    (stream->held_stamp || !cs_runner__same_thread(next, &flow->runner)))
		err = arrive(stream);
	if (!err && flow->in_gap)
		err = cs_pace__date_restart(stream);
	else if (stream->held_stamp)
		cs_pace__set_stamp(stream, stream->held_stamp);
	if (err || (!flow->in_gap && cs_runner__same_thread(next, &flow->runner) &&
		    next->el == flow->runner.el))
		return err;

	next->task = cs_world__task(&stream->stage->world, next->vm, next->tid,
				    next->vm ? next->vcpu : next->cpu);
	if (!next->task)
		return -ENOMEM;
	if (next->task->tid == -1)
		next->tid = -1;

	stream->state = CS_STREAM_ENTER;
	stream->progress.position = max(stream->progress.position, stream->chunk->earliest);
	return cs_pace__place_by_order(stream, next);
}

/* The sideband is now where it was when the next runner ran. */
static int enter(struct cs_stream *stream)
{
	int err = cs_world__identify(&stream->stage->world, &stream->next, &stream->decoder->space);

	if (err)
		return err;

	cs_flow__switch(&stream->flow, &stream->next);
	cs_log__runner(&stream->next);
	stream->chunk_has_run = true;
	stream->flow.phase = stream->chunk->per_thread ? &stream->next.task->phase : &stream->phase;
	stream->state = CS_STREAM_DECODE;
	return cs_gaps__report_held(stream);
}

static int open_chunk(struct cs_stream *stream)
{
	const struct cs_chunk *chunk = stream->chunk;
	struct cs_input input;
	int err = cs_window__narrow(stream, &input);

	if (err)
		return err;

	cs_log__chunk(chunk, chunk->input.size - input.size);
	if (input.size < chunk->input.size)
		cs_history__clear(&stream->flow.history);
	stream->progress.stamp = stream->held_stamp = 0;
	stream->progress.latest = chunk->latest;
	stream->dated = stream->chunk_has_run = false;
	stream->held_error = chunk->lost_before ? CS_ERROR_LOST : CS_ERROR_NONE;
	stream->flow.in_transaction = false;
	stream->flow.timestamp = 0;
	stream->unmetered = chunk->input.size;
	stream->state = CS_STREAM_DECODE;
	return cs_decoder__start(stream->decoder, &input);
}

static int close_chunk(struct cs_stream *stream)
{
	const struct cs_chunk *chunk = stream->chunk;
	struct cs_clock *clock = &stream->flow.clock;
	int err = cs_gaps__end_flow(stream, 0);

	if (chunk->lost_after)
		stream->held_error = CS_ERROR_LOST;
	if (!err)
		err = cs_gaps__report_held(stream);
	if (!err && chunk->has_strays)
		err = cs_gaps__report(stream, CS_ERROR_UNKNOWN_SOURCE, 0);

	*clock = (struct cs_clock){ .time = cs_flow__now(&stream->flow) };
	stream->chunk++;
	stream->state = CS_STREAM_OPEN;
	return err;
}

static int handle_address(struct cs_stream *stream)
{
	/* The code is not read, but its map has to be there for its name. */
	cs_space__resolve(stream->decoder->space, stream->event.addr, /*can_wait=*/false);
	return cs_flow__visit(&stream->flow, stream->event.addr);
}

static int handle_exception(struct cs_stream *stream)
{
	int err = cs_flow__exception(&stream->flow, &stream->event, stream->decoder->space);

	if (stream->flow.runner.guest)
		cs_guests__note_exception(&stream->stage->world.tasks, &stream->flow.runner,
					  &stream->flow.edge.entry);
	if (err || !cs_attach__is_wanted(stream->stage->opts))
		return err;

	cs_pace__place_by_sample(stream);
	return cs_attach__note_exception(&stream->flow);
}

static int handle_event(struct cs_stream *stream)
{
	struct cs_flow *flow = &stream->flow;

	switch (stream->event.type) {
	case CS_EVENT_RESUME:
		return handle_resume(stream);
	case CS_EVENT_TIMESTAMP:
		return handle_timestamp(stream);
	case CS_EVENT_EXCEPTION:
		return handle_exception(stream);
	case CS_EVENT_ADDRESS:
		return handle_address(stream);
	case CS_EVENT_GAP:
		return cs_gaps__handle(stream);
	case CS_EVENT_TX_START:
	case CS_EVENT_TX_COMMIT:
		flow->in_transaction = stream->event.type == CS_EVENT_TX_START;
		return cs_synth__transaction(flow, cs_flow__transaction_flag(flow));
	case CS_EVENT_TX_FAIL:
		cs_flow__abort_transaction(flow);
		return cs_synth__transaction(flow, PERF_IP_FLAG_BRANCH | PERF_IP_FLAG_TX_ABORT);
	case CS_EVENT_INSTRUMENTATION:
		return cs_synth__instrumentation(flow, stream->event.value);
	case CS_EVENT_END:
		return close_chunk(stream);
	case CS_EVENT_NONE:
	case CS_EVENT_CYCLES:
	default:
		return 0;
	}
}

/* Can the steps before this event stay in the queue, if no sample is due? */
static bool is_minor(const struct cs_stream *stream)
{
	const struct cs_event *event = &stream->event;

	return event->type == CS_EVENT_NONE ||
	       (event->type == CS_EVENT_CYCLES && !stream->uses_cycles) ||
	       (event->type == CS_EVENT_TIMESTAMP && event->addr && !stream->flow.observer);
}

static int handle(struct cs_stream *stream)
{
	struct cs_flow *flow = &stream->flow;
	u64 until = 0;
	int ret;
	bool must_drain = !is_minor(stream) || cs_flow__is_due(flow, stream->decoder);

	if (!must_drain && cs_flow__is_crowded(flow)) {
		ret = cs_flow__make_room(flow);
		if (ret)
			return ret;
		must_drain = cs_flow__is_crowded(flow);
	}

	if (must_drain) {
		flow->horizon = cs_pace__horizon(stream);
		ret = cs_pace__limit_clock(stream) ?: cs_flow__drain(flow, &until);
		if (ret > 0)
			stream->progress.stamp = until;
		if (ret)
			return min(ret, 0);
	}

	cs_pace__catch_up(stream);
	stream->state = CS_STREAM_DECODE;
	return handle_event(stream);
}

static int decode(struct cs_stream *stream)
{
	struct cs_flow *flow = &stream->flow;
	struct cs_event *event = &stream->event;
	unsigned int first = flow->tail;
	size_t unread;
	int err = 0;

	stream->decoder->quiet_ticks = cs_pace__quiet_ticks(stream);
	if (flow->clock.time > stream->stage->window_end)
		event->type = CS_EVENT_END;
	else
		err = cs_flow__decode(flow, stream->decoder, event);
	if (err == -E2BIG)
		pr_err("CS ETM Trace: The trace runs through more code than can be kept. It is probably damaged.\n");
	if (event->type == CS_EVENT_CYCLES && stream->uses_cycles)
		cs_flow__count_cycles(flow, stream->decoder->insns, event->value);

	if (stream->stage->opts->log) {
		for (unsigned int i = first; i < flow->tail; i++)
			cs_log__step(flow->steps[i]);
		cs_log__event(event);
	}

	unread = event->type == CS_EVENT_END ? 0 : stream->decoder->unread;
	if (unread < stream->unmetered) {
		cs_meter__advance(&stream->stage->meter, stream->unmetered - unread);
		stream->unmetered = unread;
	}
	stream->state = CS_STREAM_HANDLE;
	return err;
}

int cs_stream__run(struct cs_stream *stream, const struct cs_progress *stamped,
		   const struct cs_progress *unstamped)
{
	int ret = 0;

	cs_log__turn(stream->progress.cpu);
	stream->first_stamped = stamped;
	stream->first_unstamped = unstamped;
	while (!ret && stream->chunk < stream->chunks_end && !session_done()) {
		if (stream->state == CS_STREAM_OPEN)
			ret = open_chunk(stream);
		if (!ret)
			ret = cs_pace__keep(stream);
		if (!ret && stream->state == CS_STREAM_ENTER)
			ret = enter(stream);
		if (!ret && stream->state == CS_STREAM_DECODE)
			ret = decode(stream);
		if (!ret)
			ret = handle(stream);
		if (!ret && stream->flow.observer)
			ret = stream->flow.observer->error;
	}
	return ret;
}
