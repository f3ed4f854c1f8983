// SPDX-License-Identifier: GPL-2.0
#include "stream.h"
#include "order.h"
#include "util/debug.h"
#include "util/maps.h"
#include "util/session.h"
#include "util/thread.h"
#include <linux/zalloc.h>

struct cs_stream *cs_stream__new(struct cs_stage *stage, const struct cs_unit *unit,
				 const struct cs_chunks *chunks)
{
	struct cs_stream *stream = zalloc(sizeof(*stream));

	if (!stream)
		return NULL;

	stream->stage = stage;
	stream->progress.cpu = unit->cpu;
	stream->chunk = chunks->list.items;
	stream->chunks_end = chunks->list.items + chunks->list.nr;
	stream->flow.phase = &stream->phase;
	stream->decoder = cs_decoder__new(&unit->config, stage->engine, stage->world.images.code);
	if (!stream->decoder ||
	    cs_flow__init(&stream->flow, stage->opts, stage->samples, unit->cpu)) {
		pr_err("CS ETM Trace: Cannot make a decoder for CPU %d.\n", unit->cpu);
		cs_stream__delete(stream);
		return NULL;
	}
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

static struct cs_sideband *sideband_of(const struct cs_stream *stream)
{
	return stream->stage->world.sideband;
}

static struct cs_place place_of(const struct cs_stream *stream)
{
	return (struct cs_place){
		.sideband = sideband_of(stream),
		.tasks = &stream->stage->world.tasks,
		.cpu = stream->flow.runner.cpu,
		.position = stream->progress.position,
		.latest = max(stream->chunk->latest, stream->progress.position),
	};
}

/* Does another stream have to run first? */
static bool is_ahead(const struct cs_stream *stream)
{
	const struct cs_progress *progress = &stream->progress;

	if (progress->stamp)
		return cs_progress__precedes(stream->first_stamped, progress) ||
		       progress->position > stream->first_unstamped->position;
	return cs_progress__precedes(stream->first_unstamped, progress) ||
	       progress->position >
		       max(stream->first_stamped->position, sideband_of(stream)->position);
}

/* The last moment whose samples come before those of other CPUs, and before the next record. */
static u64 horizon(const struct cs_stream *stream)
{
	const struct cs_sideband *sideband = sideband_of(stream);
	const struct cs_progress *other = stream->first_stamped;
	u64 time = other->stamp - (other->cpu < stream->progress.cpu);

	if (stream->stage->timing != CS_TIMING_ABSOLUTE || !stream->progress.stamp)
		return UINT64_MAX;
	if (stream->dated && sideband->position < stream->chunk->latest)
		time = min(time, max(sideband->records.items[sideband->position].time, (u64)1) - 1);
	return max(time, stream->progress.stamp);
}

/* Deliver the sideband up to where the stream is. Returns 1 if other streams must go first. */
static int keep_pace(struct cs_stream *stream)
{
	struct cs_progress *progress = &stream->progress;
	struct cs_sideband *sideband = sideband_of(stream);
	struct cs_clock *clock = &stream->flow.clock;
	int err;

	if (is_ahead(stream))
		return 1;

	if (stream->dated && sideband->position < stream->chunk->latest &&
	    sideband->records.items[sideband->position].time <= progress->stamp)
		progress->position = max(progress->position,
					 min(cs_sideband__position_at(sideband, progress->stamp),
					     stream->chunk->latest));
	if (is_ahead(stream))
		return 1;

	if (progress->position > sideband->position) {
		err = cs_world__advance(&stream->stage->world, progress->position);
		if (err)
			return err;
	}
	if (!stream->dated)
		clock->time = max(clock->time, cs_sideband__time_at(sideband, sideband->position));
	return 0;
}

static u64 convert(const struct cs_stream *stream, u64 timestamp)
{
	struct cs_stage *stage = stream->stage;

	if (!timestamp || stage->timing != CS_TIMING_ABSOLUTE)
		return timestamp;
	return tsc_to_perf_time(timestamp, &stage->conversion);
}

/* Find the time that the queued steps ran by. Returns 0 or a negative errno. */
static int limit_clock(struct cs_stream *stream)
{
	struct cs_clock *clock = &stream->flow.clock;
	struct cs_sighting next = { .found = true, .timestamp = stream->event.value };
	int err = 0;

	if (stream->clock_has_limit || stream->stage->timing != CS_TIMING_ABSOLUTE ||
	    !stream->progress.stamp)
		return 0;

	if (stream->event.type != CS_EVENT_TIMESTAMP)
		err = cs_decoder__look_ahead(stream->decoder, CS_LANDMARK_TIMESTAMP, &next);
	if (next.found)
		clock->limit = convert(stream, next.timestamp);
	else if (sideband_of(stream)->has_times)
		clock->limit = cs_sideband__time_at(
			sideband_of(stream),
			min(stream->chunk->latest + 1, sideband_of(stream)->records.nr));
	else
		clock->limit = UINT64_MAX;
	stream->clock_has_limit = true;
	return err;
}

/* The code that comes next runs from @stamp on. */
static void set_stamp(struct cs_stream *stream, u64 stamp)
{
	struct cs_clock *clock = &stream->flow.clock;

	stream->progress.stamp = max(stream->progress.stamp, stamp);
	stream->held_stamp = 0;
	if (stream->stage->timing != CS_TIMING_ABSOLUTE)
		return;

	clock->time = max(cs_flow__now(&stream->flow), stamp);
	clock->insns = stream->decoder->insns;
	clock->limit = 0;
	stream->clock_has_limit = false;
	stream->dated = true;
}

/* Move on to the record that maps @addr, if one can have come by now. Returns 0 or an errno. */
static int place_by_maps(struct cs_stream *stream, u64 addr)
{
	const struct cs_runner *runner = &stream->flow.runner;
	struct cs_place place = place_of(stream);
	struct cs_sighting next = {};
	int err = 0;

	if (runner->guest)
		return 0;

	if (stream->dated && place.sideband->has_times)
		err = cs_decoder__look_ahead(stream->decoder, CS_LANDMARK_TIMESTAMP, &next);
	if (next.found) {
		u64 time = convert(stream, next.timestamp);

		place.latest = min(place.latest, cs_sideband__position_at(place.sideband, time));
	}

	cs_order__maps(&place, cs_runner__in_user_space(runner, addr) ? runner->pid : -1,
		       runner->tid, addr);
	stream->progress.position = place.position;
	return err;
}

int cs_stream__fault(struct cs_stream *stream, u64 addr, bool can_wait)
{
	struct cs_world *world = &stream->stage->world;
	const struct cs_runner *runner = &stream->flow.runner;
	int err = cs_world__map(world, runner, stream->decoder->space, addr);

	if (err != -ENOENT)
		return err;

	err = place_by_maps(stream, addr);
	if (err || stream->progress.position <= world->sideband->position)
		return err;
	if (can_wait && is_ahead(stream))
		return -EAGAIN;

	err = cs_world__advance(world, stream->progress.position);
	if (!err)
		err = cs_world__map(world, runner, stream->decoder->space, addr);
	return err == -ENOENT ? 0 : err;
}

static bool repeats(const struct cs_error *error, const struct cs_error *last)
{
	if (error->cause == CS_ERROR_UNSYNCED)
		return last->cause != CS_ERROR_NONE && last->cause <= CS_ERROR_DAMAGED;
	return error->cause == last->cause && error->cause != CS_ERROR_MISMATCH &&
	       error->tid == last->tid && error->image == last->image;
}

static int report(struct cs_stream *stream, enum cs_error_cause cause, u64 addr)
{
	const struct cs_runner *runner = &stream->flow.runner;
	const struct cs_mapping *mapping = addr ? cs_space__find(stream->decoder->space, addr) :
						  NULL;
	struct cs_error error = {
		.cause = cause,
		.cpu = runner->cpu,
		.pid = runner->pid,
		.tid = runner->tid,
		.ip = addr,
		.time = stream->stage->timing == CS_TIMING_NONE ? 0 : cs_flow__now(&stream->flow),
		.image = mapping ? cs_image__name(mapping->image) : NULL,
	};

	if (cause == CS_ERROR_UNREADABLE && !mapping && runner->guest)
		error.cause = CS_ERROR_GUEST;
	else if (cause == CS_ERROR_UNREADABLE && cs_runner__in_user_space(runner, addr) &&
		 !maps__nr_maps(thread__maps(runner->thread)))
		error.cause = CS_ERROR_UNKNOWN_THREAD;

	/* Whatever the thread called or left in the meantime is not known. */
	if (cause != CS_ERROR_UNREADABLE && cause != CS_ERROR_AMBIGUOUS && runner->task)
		cs_calls__forget(runner->task, runner->thread);

	if (stream->flow.hidden || repeats(&error, &stream->last_error))
		return 0;

	stream->last_error = error;
	return cs_errors__report(&stream->stage->errors, &error);
}

static int report_held(struct cs_stream *stream)
{
	enum cs_error_cause cause = stream->held_error;

	stream->held_error = CS_ERROR_NONE;
	return cause ? report(stream, cause, 0) : 0;
}

static int end_flow(struct cs_stream *stream, u64 addr)
{
	if (!stream->flow.in_gap)
		stream->last_error.cause = CS_ERROR_NONE;
	return cs_flow__end(&stream->flow, addr);
}

static int handle_gap(struct cs_stream *stream)
{
	static const enum cs_error_cause causes[] = {
		[CS_GAP_OFF] = CS_ERROR_NONE,
		[CS_GAP_OVERFLOW] = CS_ERROR_OVERFLOW,
		[CS_GAP_DAMAGED] = CS_ERROR_DAMAGED,
		[CS_GAP_UNSYNCED] = CS_ERROR_UNSYNCED,
		[CS_GAP_UNREADABLE] = CS_ERROR_UNREADABLE,
		[CS_GAP_MISMATCH] = CS_ERROR_MISMATCH,
		[CS_GAP_NO_PATH] = CS_ERROR_NO_PATH,
	};
	const struct cs_event *event = &stream->event;
	enum cs_error_cause cause = causes[event->gap];
	int err = end_flow(stream, event->value);

	if (stream->held_stamp)
		set_stamp(stream, stream->held_stamp);
	if (err || !cause)
		return err;
	/* This is no news beside a loss, which may yet turn out to follow. */
	if (cause == CS_ERROR_UNSYNCED) {
		stream->held_error = stream->held_error ?: cause;
		return 0;
	}
	err = report_held(stream) ?: report(stream, cause, event->addr);
	/* The code may have been replaced without our seeing when. */
	if (!err && cause == CS_ERROR_MISMATCH)
		err = place_by_maps(stream, event->addr);
	return err;
}

static int handle_timestamp(struct cs_stream *stream)
{
	u64 stamp = convert(stream, stream->event.value);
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
		err = cs_flow__arrive(&stream->flow, stream->event.addr);
	set_stamp(stream, stamp);
	return err;
}

/* Code after a gap takes the first timestamp that follows it. */
static int date_restart(struct cs_stream *stream)
{
	struct cs_sighting next = {};
	u64 stamp = stream->held_stamp;
	int err = 0;

	if (!stamp && stream->stage->timing != CS_TIMING_NONE) {
		err = cs_decoder__look_ahead(stream->decoder, CS_LANDMARK_TIMESTAMP, &next);
		stamp = next.found ? convert(stream, next.timestamp) : 0;
	}
	if (stamp)
		set_stamp(stream, stamp);

	/* Across another gap, it says nothing of what the kernel did in between. */
	stream->dated &= stamp && !next.beyond_gap;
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
	next.guest = source == CS_TID_VMID &&
		     (next.el == 1 || (!next.el && last->guest && !stream->flow.in_gap));
	return next;
}

/* Move the stream's position by what the sideband must have shown for @next to be running. */
static int place_by_order(struct cs_stream *stream, const struct cs_runner *next)
{
	struct cs_place place = place_of(stream);
	bool same_thread = next->tid == stream->flow.runner.tid;
	bool by_time = stream->dated && place.sideband->has_times;
	bool to_user = !next->el || stream->event.addr < stream->stage->world.kernel_floor;
	int err = 0;

	place.may_have_moved = same_thread && !stream->progress.stamp;
	cs_order__exists(&place, next->task);
	if (!by_time && !same_thread)
		cs_order__arrives(&place, next->task);
	if (!by_time && to_user && !next->guest)
		err = cs_order__returns(&place, next->task, stream->event.addr, stream->decoder);

	stream->progress.position = place.position;
	if (place.in_doubt && !stream->held_error)
		stream->held_error = CS_ERROR_AMBIGUOUS;
	return err;
}

static int handle_resume(struct cs_stream *stream)
{
	struct cs_flow *flow = &stream->flow;
	struct cs_runner *next = &stream->next;
	int err = 0;

	*next = next_runner(stream);
	/* A return is delivered later, since its target may be in maps that are yet to come. */
	if (!flow->in_gap && stream->event.addr && !cs_flow__is_returning(flow))
		err = cs_flow__arrive(flow, stream->event.addr);
	if (!err && flow->in_gap)
		err = date_restart(stream);
	else if (stream->held_stamp)
		set_stamp(stream, stream->held_stamp);
	if (err || (!flow->in_gap && next->tid == flow->runner.tid && next->el == flow->runner.el))
		return err;

	next->task = cs_world__task(&stream->stage->world, next->tid, next->cpu);
	if (!next->task)
		return -ENOMEM;

	stream->state = CS_STREAM_ENTER;
	stream->progress.position = max(stream->progress.position, stream->chunk->earliest);
	return place_by_order(stream, next);
}

/* The sideband is now where it was when the next runner ran. */
static int enter(struct cs_stream *stream)
{
	int err = cs_world__identify(&stream->stage->world, &stream->next, &stream->decoder->space);

	if (err)
		return err;

	cs_flow__switch(&stream->flow, &stream->next);
	stream->flow.phase = stream->chunk->per_thread ? &stream->next.task->phase : &stream->phase;
	stream->state = CS_STREAM_DECODE;
	return report_held(stream);
}

static int open_chunk(struct cs_stream *stream)
{
	const struct cs_chunk *chunk = stream->chunk;

	stream->progress.stamp = stream->held_stamp = 0;
	stream->progress.latest = chunk->latest;
	stream->dated = false;
	stream->held_error = chunk->lost_before ? CS_ERROR_LOST : CS_ERROR_NONE;
	stream->flow.in_transaction = false;
	stream->state = CS_STREAM_DECODE;
	return cs_decoder__start(stream->decoder, &chunk->input);
}

static int close_chunk(struct cs_stream *stream)
{
	const struct cs_chunk *chunk = stream->chunk;
	struct cs_clock *clock = &stream->flow.clock;
	int err = end_flow(stream, 0);

	if (chunk->lost_after)
		stream->held_error = CS_ERROR_LOST;
	if (!err)
		err = report_held(stream);
	if (!err && chunk->has_strays)
		err = report(stream, CS_ERROR_UNKNOWN_SOURCE, 0);

	*clock = (struct cs_clock){ .time = cs_flow__now(&stream->flow) };
	stream->chunk++;
	stream->state = CS_STREAM_OPEN;
	return err;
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
		return cs_flow__exception(flow, &stream->event, stream->decoder->space);
	case CS_EVENT_GAP:
		return handle_gap(stream);
	case CS_EVENT_TX_START:
	case CS_EVENT_TX_COMMIT:
		flow->in_transaction = stream->event.type == CS_EVENT_TX_START;
		return 0;
	case CS_EVENT_TX_FAIL:
		cs_flow__abort_transaction(flow);
		return 0;
	case CS_EVENT_END:
		return close_chunk(stream);
	case CS_EVENT_NONE:
	case CS_EVENT_CYCLES:
	case CS_EVENT_INSTRUMENTATION:
	default:
		return 0;
	}
}

/* Can the steps before this event stay in the queue, if no sample is due? */
static bool is_minor(const struct cs_event *event)
{
	return event->type == CS_EVENT_NONE || event->type == CS_EVENT_CYCLES ||
	       event->type == CS_EVENT_INSTRUMENTATION ||
	       (event->type == CS_EVENT_TIMESTAMP && event->addr);
}

static int handle(struct cs_stream *stream)
{
	struct cs_flow *flow = &stream->flow;
	u64 until = 0;
	int ret;
	bool must_drain = !is_minor(&stream->event) || cs_flow__is_due(flow, stream->decoder);

	if (!must_drain && cs_flow__is_crowded(flow)) {
		ret = cs_flow__make_room(flow);
		if (ret)
			return ret;
		must_drain = cs_flow__is_crowded(flow);
	}

	if (must_drain) {
		flow->horizon = horizon(stream);
		ret = limit_clock(stream) ?: cs_flow__drain(flow, &until);
		if (ret > 0)
			stream->progress.stamp = until;
		if (ret)
			return min(ret, 0);
	}

	stream->state = CS_STREAM_DECODE;
	return handle_event(stream);
}

int cs_stream__run(struct cs_stream *stream, const struct cs_progress *stamped,
		   const struct cs_progress *unstamped)
{
	int ret = 0;

	stream->first_stamped = stamped;
	stream->first_unstamped = unstamped;
	while (!ret && stream->chunk < stream->chunks_end && !session_done()) {
		if (stream->state == CS_STREAM_OPEN)
			ret = open_chunk(stream);
		if (!ret)
			ret = keep_pace(stream);
		if (!ret && stream->state == CS_STREAM_ENTER)
			ret = enter(stream);
		if (!ret && stream->state == CS_STREAM_DECODE) {
			ret = cs_flow__decode(&stream->flow, stream->decoder, &stream->event);
			stream->state = CS_STREAM_HANDLE;
		}
		if (!ret)
			ret = handle(stream);
	}
	return ret;
}
