// SPDX-License-Identifier: GPL-2.0
#include "gaps.h"
#include "pace.h"
#include "util/maps.h"
#include "util/thread.h"

static bool repeats(const struct cs_error *error, const struct cs_error *last)
{
	if (error->cause == CS_ERROR_UNSYNCED)
		return last->cause != CS_ERROR_NONE && last->cause <= CS_ERROR_DAMAGED;
	return error->cause == last->cause && error->cause != CS_ERROR_MISMATCH &&
	       error->tid == last->tid && error->image == last->image;
}

int cs_gaps__report(struct cs_stream *stream, enum cs_error_cause cause, u64 addr)
{
	const struct cs_runner *runner = &stream->flow.runner;
	const struct cs_mapping *mapping = addr ? cs_space__find(stream->decoder->space, addr) :
						  NULL;
	struct cs_error error = {
		.cause = cause,
		.cpu = runner->cpu,
		.vm = runner->vm,
		.vcpu = runner->vcpu,
		.pid = runner->pid,
		.tid = runner->tid,
		.task = runner->task,
		.ip = addr,
		.time = stream->stage->timing == CS_TIMING_NONE ? 0 : cs_flow__now(&stream->flow),
		.image = mapping ? cs_image__name(mapping->image) : NULL,
	};

	if (cause == CS_ERROR_UNREADABLE && !mapping && cs_runner__is_lent(runner))
		error.cause = CS_ERROR_GUEST;
	else if (cause == CS_ERROR_UNREADABLE && cs_runner__in_user_space(runner, addr) &&
		 !maps__nr_maps(thread__maps(runner->thread)))
		error.cause = CS_ERROR_UNKNOWN_THREAD;

	/* Whatever the thread called or left in the meantime is not known. */
	if (cause != CS_ERROR_UNREADABLE && cause != CS_ERROR_AMBIGUOUS && runner->task)
		cs_calls__forget(runner->task, runner->thread);

	if (cause != CS_ERROR_AMBIGUOUS && stream->flow.in_gap)
		cs_history__clear(&stream->flow.history);
	if (stream->flow.hidden || repeats(&error, &stream->last_error) ||
	    (stream->flow.observer && runner->thread && thread__is_filtered(runner->thread)))
		return 0;

	stream->last_error = error;
	return cs_errors__report(&stream->stage->errors, &error);
}

int cs_gaps__report_held(struct cs_stream *stream)
{
	enum cs_error_cause cause = stream->held_error;

	stream->held_error = CS_ERROR_NONE;
	return cause ? cs_gaps__report(stream, cause, 0) : 0;
}

int cs_gaps__end_flow(struct cs_stream *stream, u64 addr)
{
	if (!stream->flow.in_gap)
		stream->last_error.cause = CS_ERROR_NONE;
	return cs_flow__end(&stream->flow, addr);
}

int cs_gaps__handle(struct cs_stream *stream)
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
	int err = cs_gaps__end_flow(stream, event->value);

	if (stream->held_stamp)
		cs_pace__set_stamp(stream, stream->held_stamp);
	if (err || !cause)
		return err;
	/* This is no news beside a loss, which may yet turn out to follow. */
	if (cause == CS_ERROR_UNSYNCED) {
		stream->held_error = stream->held_error ?: cause;
		return 0;
	}
	err = cs_gaps__report_held(stream) ?: cs_gaps__report(stream, cause, event->addr);
	/* The code may have been replaced without our seeing when. */
	if (!err && cause == CS_ERROR_MISMATCH)
		err = cs_pace__place_by_maps(stream, event->addr);
	return err;
}
