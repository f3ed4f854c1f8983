// SPDX-License-Identifier: GPL-2.0
#include "pace.h"
#include "order.h"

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

/* The last moment before the next record that the stream's code can have run after. */
static u64 before_next_record(const struct cs_stream *stream)
{
	const struct cs_sideband *sideband = sideband_of(stream);

	if (!stream->dated || sideband->position >= stream->chunk->latest)
		return UINT64_MAX;
	return max_t(u64, sideband->records.items[sideband->position].time, 1) - 1;
}

u64 cs_pace__horizon(const struct cs_stream *stream)
{
	const struct cs_progress *other = stream->first_stamped;
	u64 time = other->stamp - (other->cpu < stream->progress.cpu);

	if (!stream->progress.stamp)
		return UINT64_MAX;
	return max(min(time, before_next_record(stream)), stream->progress.stamp);
}

u64 cs_pace__quiet_ticks(const struct cs_stream *stream)
{
	const struct cs_stage *stage = stream->stage;
	u64 until = before_next_record(stream), now = stream->progress.stamp;

	if (!stage->samples->fast.skip || stream->held_stamp)
		return 0;
	if (stream->flow.period_ns)
		until = min(until, stream->flow.next_time);
	if (stage->timing != CS_TIMING_ABSOLUTE)
		return stage->timing == CS_TIMING_NONE || now ? UINT32_MAX : 0;
	if (!stream->dated || until <= now + 1 || stage->conversion.time_shift > 32)
		return 0;
	/* Conversions round down, so keep a nanosecond in hand. */
	return (min(until - now - 1, (u64)INT32_MAX) << stage->conversion.time_shift) /
	       stage->conversion.time_mult;
}

void cs_pace__catch_up(struct cs_stream *stream)
{
	if (stream->stage->timing != CS_TIMING_NONE)
		stream->progress.stamp =
			max(stream->progress.stamp,
			    cs_pace__convert(stream, stream->decoder->step_timestamp));
}

/*
 * Deliver the sideband up to the stream's position. With no time of its own, it takes the records'.
 */
static int draw_sideband(struct cs_stream *stream)
{
	const struct cs_sideband *sideband = sideband_of(stream);
	struct cs_clock *clock = &stream->flow.clock;
	int err = 0;

	if (stream->progress.position > sideband->position)
		err = cs_world__advance(&stream->stage->world, stream->progress.position);
	if (!stream->dated)
		clock->time = max(clock->time, cs_sideband__time_at(sideband, sideband->position));
	return err;
}

int cs_pace__keep(struct cs_stream *stream)
{
	struct cs_progress *progress = &stream->progress;
	struct cs_sideband *sideband = sideband_of(stream);

	if (is_ahead(stream))
		return 1;

	if (stream->dated && sideband->position < stream->chunk->latest &&
	    sideband->records.items[sideband->position].time <= progress->stamp)
		progress->position = max(progress->position,
					 min(cs_sideband__position_at(sideband, progress->stamp),
					     stream->chunk->latest));
	return is_ahead(stream) ? 1 : draw_sideband(stream);
}

u64 cs_pace__convert(const struct cs_stream *stream, u64 timestamp)
{
	struct cs_stage *stage = stream->stage;

	if (!timestamp || stage->timing != CS_TIMING_ABSOLUTE)
		return timestamp;
	return tsc_to_perf_time(timestamp, &stage->conversion);
}

int cs_pace__limit_clock(struct cs_stream *stream)
{
	const struct cs_sideband *sideband = sideband_of(stream);
	struct cs_sighting next = { .found = true, .timestamp = stream->event.value };
	u64 *limit = &stream->flow.last_limit;
	int err = 0;

	/* That one has set it already. */
	if (stream->held_stamp)
		return 0;

	*limit = 0;
	if (stream->stage->timing != CS_TIMING_ABSOLUTE || !stream->progress.stamp)
		return 0;

	if (stream->event.type != CS_EVENT_TIMESTAMP)
		err = cs_decoder__look_ahead(stream->decoder, CS_LANDMARK_TIMESTAMP, &next);
	if (next.found)
		*limit = cs_pace__convert(stream, next.timestamp);
	else if (sideband->has_times)
		*limit = cs_sideband__time_at(sideband,
					      min(stream->chunk->latest + 1, sideband->records.nr));
	else
		*limit = UINT64_MAX;
	return err;
}

void cs_pace__set_stamp(struct cs_stream *stream, u64 stamp)
{
	struct cs_clock *clock = &stream->flow.clock;

	stream->progress.stamp = max(stream->progress.stamp, stamp);
	stream->held_stamp = 0;
	if (stream->stage->timing != CS_TIMING_ABSOLUTE)
		return;

	/* Steps that are still queued may have a later one. */
	stamp = max(stamp, cs_pace__convert(stream, stream->decoder->step_timestamp));
	clock->time = max(cs_flow__now(&stream->flow), stamp);
	clock->insns = stream->decoder->insns;
	clock->limit = 0;
	stream->dated = true;
}

int cs_pace__date_restart(struct cs_stream *stream)
{
	struct cs_sighting next = {};
	u64 stamp = stream->held_stamp;
	int err = 0;

	if (!stamp && stream->stage->timing != CS_TIMING_NONE) {
		err = cs_decoder__look_ahead(stream->decoder, CS_LANDMARK_TIMESTAMP, &next);
		stamp = next.found ? cs_pace__convert(stream, next.timestamp) : 0;
	}
	if (stamp)
		cs_pace__set_stamp(stream, stamp);

	/* Across another gap, it says nothing of what the kernel did in between. */
	stream->dated &= stamp && !next.beyond_gap;
	return err;
}

/* A guest's timestamps may be of its own counter, which lags the host's and so stops the clock. */
static bool is_placed_by_time(const struct cs_stream *stream, const struct cs_runner *runner)
{
	return stream->dated && sideband_of(stream)->has_times && runner->vm == CS_HOST;
}

int cs_pace__place_by_order(struct cs_stream *stream, const struct cs_runner *next)
{
	struct cs_place place = place_of(stream);
	bool same_thread = stream->chunk_has_run &&
			   cs_runner__same_thread(next, &stream->flow.runner);
	bool by_time = is_placed_by_time(stream, next);
	bool to_user = !next->el || stream->event.addr < stream->stage->world.kernel_floor;
	int err = 0;

	place.may_have_moved = same_thread && !stream->progress.stamp;
	cs_order__exists(&place, next->task);
	if (!by_time && !same_thread)
		cs_order__arrives(&place, next->task);
	if (!by_time && to_user && !cs_runner__is_lent(next))
		err = cs_order__returns(&place, next->task, stream->event.addr, stream->decoder);

	stream->progress.position = place.position;
	if (place.in_doubt && !stream->held_error)
		stream->held_error = CS_ERROR_AMBIGUOUS;
	return err;
}

void cs_pace__place_by_sample(struct cs_stream *stream)
{
	const struct cs_runner *runner = &stream->flow.runner;
	struct cs_place place = place_of(stream);
	u64 addr = stream->event.addr;

	if (is_placed_by_time(stream, runner))
		return;
	cs_order__struck(&place, runner->task, addr, cs_runner__cpumode(runner, addr));
	stream->progress.position = place.position;
}

int cs_pace__place_by_maps(struct cs_stream *stream, u64 addr)
{
	const struct cs_runner *runner = &stream->flow.runner;
	struct cs_place place = place_of(stream);
	struct cs_sighting next = {};
	int err = 0;

	if (cs_runner__is_lent(runner))
		return 0;

	place.latest = max(place.latest, stream->chunk->drained);
	if (is_placed_by_time(stream, runner))
		err = cs_decoder__look_ahead(stream->decoder, CS_LANDMARK_TIMESTAMP, &next);
	if (next.found) {
		u64 time = cs_pace__convert(stream, next.timestamp);

		place.latest = min(place.latest, cs_sideband__position_at(place.sideband, time));
	}

	cs_order__maps(&place, runner->task,
		       cs_runner__in_user_space(runner, addr) ? runner->pid : -1, addr);
	stream->progress.position = place.position;
	return err;
}

int cs_pace__fault(struct cs_stream *stream, u64 addr, bool can_wait)
{
	struct cs_world *world = &stream->stage->world;
	const struct cs_runner *runner = &stream->flow.runner;
	int err = cs_world__map(world, runner, stream->decoder->space, addr);

	if (err != -ENOENT)
		return err;

	err = cs_pace__place_by_maps(stream, addr);
	if (err || stream->progress.position <= world->sideband->position)
		return err;
	if (can_wait && is_ahead(stream))
		return -EAGAIN;

	err = draw_sideband(stream);
	if (!err)
		err = cs_world__map(world, runner, stream->decoder->space, addr);
	return err == -ENOENT ? 0 : err;
}
