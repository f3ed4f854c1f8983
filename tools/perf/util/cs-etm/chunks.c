// SPDX-License-Identifier: GPL-2.0
#include "chunks.h"
#include "decoder/restarts.h"
#include "decoder/seek.h"
#include "tasks.h"
#include "util/cs-etm.h"
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <perf/event.h>
#include <string.h>

struct users {
	bool any, several;
	/* One has gone on to another CPU, and its turn here has not been drained. */
	bool has_left;
	pid_t tid;
};

struct dealer {
	struct cs_chunks *chunks;
	const struct cs_metadata *metadata;
	const struct cs_sideband *sideband;
	bool split;
	/* For each unit, the ITRACE_START records since it was drained. */
	struct cs_indexes *starts;
	/* For each unit, who has started on it since its sink was drained. */
	struct users *users;
	/* For each unit, what its sink gave last. */
	const struct cs_fragment **last_drained;
};

const struct cs_unit *cs_fragment__drainer(const struct cs_metadata *metadata,
					   const struct cs_fragment *fragment)
{
	const struct cs_unit *unit = cs_metadata__unit(metadata, fragment->cpu);

	for (size_t i = 0; !unit && i < metadata->nr_units; i++) {
		if (metadata->units[i].has_trace_id)
			unit = &metadata->units[i];
	}
	return unit ?: metadata->units;
}

/* Add @chunk as the trace that began with the record at @start. */
static int add_started(struct dealer *dealer, size_t unit, struct cs_chunk chunk, u32 start,
		       bool tid_is_known)
{
	chunk.earliest = start + 1;
	if (!tid_is_known)
		chunk.tid = dealer->sideband->records.items[start].event->itrace_start.tid;
	return cs_array__add(&dealer->chunks[unit].list, chunk);
}

/*
 * A shared sink is drained only by its last user, so it may hold many turns on a CPU. Make a chunk
 * of each. Returns 1 if they cannot be told apart.
 */
static int add_turns(struct dealer *dealer, size_t unit, struct cs_chunk rest, bool tid_is_known)
{
	const u32 *starts = dealer->starts[unit].list.items;
	size_t count = dealer->starts[unit].list.nr;
	u64 *offsets = calloc(count, sizeof(*offsets)), done = 0;
	ssize_t found = -ENOMEM;
	int err = 0;

	if (offsets)
		found = cs_restarts__find(&dealer->metadata->units[unit].config, &rest.input,
					  rest.lost_before, offsets, count);

	/* If the first turns are lost, the restarts that we found are the last. */
	for (ssize_t i = !rest.lost_before; !err && i < found; i++) {
		struct cs_chunk turn = rest;

		turn.input = cs_input__split(&rest.input, offsets[i] - done);
		turn.latest = starts[count - found + i];
		turn.lost_after = rest.lost_before = false;
		done = offsets[i];
		err = add_started(dealer, unit, turn, starts[count - found + i - 1], tid_is_known);
	}
	free(offsets);
	if (found <= 0)
		return found ?: 1;
	return err ?: add_started(dealer, unit, rest, starts[count - 1], tid_is_known);
}

/* May one of @unit's turns have ended with trace, and yet with no drain? */
static bool may_hold_turns(const struct dealer *dealer, size_t unit)
{
	const struct cs_metadata *metadata = dealer->metadata;
	const struct users *own = &dealer->users[unit];

	for (size_t i = 0; i < metadata->nr_units; i++) {
		const struct users *other = &dealer->users[i];

		if (i != unit && metadata->units[i].sink == metadata->units[unit].sink &&
		    other->any && (other->several || own->several || other->tid != own->tid))
			return true;
	}
	return own->has_left;
}

/* The metadata may claim IDs that the trace lacks: the driver gives a PID namespace none. */
static bool tells_threads(const struct cs_unit *unit, const struct cs_input *input)
{
	struct cs_element context;

	return !cs_seek__element(&unit->config, input, CS_ELEMENT_CONTEXT, &context) &&
	       (context.info & (CS_CONTEXT_HAS_ID | CS_CONTEXT_HAS_VMID));
}

static bool is_one_thread(const struct dealer *dealer, const struct cs_indexes *starts)
{
	const struct cs_record *records = dealer->sideband->records.items;

	cs_array__for_each(start, &starts->list) {
		if (records[*start].event->itrace_start.tid !=
		    records[*starts->list.items].event->itrace_start.tid)
			return false;
	}
	return true;
}

/* With @is_alone, the fragment has no other unit's trace. */
static int add_chunk(struct dealer *dealer, const struct cs_unit *unit,
		     const struct cs_fragment *fragment, struct cs_chunk chunk, bool is_alone)
{
	size_t index = unit - dealer->metadata->units;
	const struct cs_indexes *starts = &dealer->starts[index];
	/*
	 * A sink with one user is drained after every turn, but a turn that traced nothing has no
	 * record.
	 */
	bool is_one_turn = starts->list.nr == 1 ||
			   (!fragment->is_unclaimed &&
			    (fragment->raw || (is_alone && !may_hold_turns(dealer, index))));
	/* An event that follows a task follows its children too, and a sink may serve several. */
	bool tid_is_known = fragment->tid == -1 ||
			    (fragment->per_thread && is_one_turn && unit->cpu == fragment->cpu);
	int ret = 1;

	chunk.earliest = fragment->previous;
	chunk.latest = chunk.drained = fragment->drained;
	chunk.per_thread = fragment->per_thread;
	chunk.tid = fragment->tid;
	if (!starts->list.nr)
		return cs_array__add(&dealer->chunks[index].list, chunk);

	if (is_one_turn)
		return add_started(dealer, index, chunk, starts->list.items[starts->list.nr - 1],
				   tid_is_known);

	if (dealer->split || !tells_threads(unit, &chunk.input))
		ret = add_turns(dealer, index, chunk, tid_is_known);
	if (ret <= 0)
		return ret;

	if (!tid_is_known && !is_one_thread(dealer, starts)) {
		chunk.tid = -1;
		tid_is_known = true;
	}
	return add_started(dealer, index, chunk, starts->list.items[0], tid_is_known);
}

/* Deal out frames that hold no barrier. */
static int deal_frames(struct dealer *dealer, const struct cs_fragment *fragment, const u8 *data,
		       const struct cs_frame_survey *survey, struct cs_chunk chunk)
{
	const struct cs_unit *drain = cs_metadata__unit(dealer->metadata, fragment->cpu);
	bool dealt = false, strays = false;
	int nr_sources = 0;

	for (int id = 1; CS_IS_VALID_TRACE_ID(id); id++)
		nr_sources += !!survey->ids[id].end;
	for (int id = 1; CS_IS_VALID_TRACE_ID(id); id++) {
		const struct cs_unit *unit;

		if (!survey->ids[id].end)
			continue;
		unit = cs_metadata__source(dealer->metadata, drain, id);
		if (IS_ERR(unit))
			return PTR_ERR(unit);
		strays |= !unit;
		if (!unit)
			continue;

		chunk.input = (struct cs_input){
			.data = data + survey->ids[id].start,
			.size = survey->ids[id].end - survey->ids[id].start,
			.trace_id = id,
		};
		if (add_chunk(dealer, unit, fragment, chunk, nr_sources == 1))
			return -ENOMEM;
		dealt = true;
	}

	if (dealt)
		chunk.lost_before = chunk.lost_after = false;
	if (!strays && !chunk.lost_before && !chunk.lost_after)
		return 0;

	chunk.input = (struct cs_input){ .data = data };
	chunk.has_strays = strays;
	return add_chunk(dealer, cs_fragment__drainer(dealer->metadata, fragment), fragment, chunk,
			 /*is_alone=*/false);
}

static bool has_time(const struct cs_unit *unit, const struct cs_fragment *fragment)
{
	struct cs_input input = { fragment->data, fragment->size, .trace_id = unit->trace_id };
	struct cs_element timestamp;

	return !cs_seek__element(&unit->config, &input, CS_ELEMENT_TIMESTAMP, &timestamp) &&
	       timestamp.value;
}

/*
 * If a CPU joins a shared ETR between its last user's drain and its release, the driver leaves it
 * stopped: that CPU's trace is lost, and the next drain gives the old bytes again, with no flag.
 */
static bool is_stale(struct dealer *dealer, const struct cs_fragment *fragment)
{
	const struct cs_metadata *metadata = dealer->metadata;
	const struct cs_unit *drain = cs_fragment__drainer(metadata, fragment);
	const struct cs_fragment *last = dealer->last_drained[drain - metadata->units];
	size_t users = 0;

	for (size_t i = 0; i < metadata->nr_units; i++) {
		if (metadata->units[i].sink == drain->sink) {
			dealer->last_drained[i] = fragment;
			users++;
		}
	}
	/* Without a running clock, one CPU may well do the same thing twice. */
	return users > 1 && last && last->size == fragment->size &&
	       !memcmp(last->data, fragment->data, fragment->size) &&
	       (last->cpu != fragment->cpu || has_time(drain, fragment));
}

static int deal_fragment(struct dealer *dealer, const struct cs_fragment *fragment)
{
	struct cs_chunk chunk = { .lost_before = fragment->lost_before };
	const u8 *data = fragment->data;
	size_t size = fragment->size;

	/*
	 * The driver of a shared ETB may write elsewhere than it says, and leave only zeros here.
	 */
	if (!fragment->raw && size && (is_stale(dealer, fragment) || !memchr_inv(data, 0, size))) {
		chunk.lost_before = true;
		size = 0;
	}
	if (fragment->raw || !size) {
		chunk.input = (struct cs_input){ .data = data, .size = size };
		chunk.input.trace_id = size ? CS_TRACE_ID_RAW : 0;
		chunk.lost_after = fragment->lost_after;
		return add_chunk(dealer, cs_fragment__drainer(dealer->metadata, fragment), fragment,
				 chunk, /*is_alone=*/false);
	}

	for (;;) {
		struct cs_frame_survey survey;
		size_t used = cs_frames__survey(data, size, &survey);
		int err = 0;

		chunk.lost_after = used == size && fragment->lost_after;
		if (used || used == size)
			err = deal_frames(dealer, fragment, data, &survey, chunk);
		if (err || used == size)
			return err;

		/* The drivers write a barrier only where they have lost trace. */
		chunk.lost_before = true;
		data += used + CS_FRAME_SIZE;
		size -= used + CS_FRAME_SIZE;
	}
}

static int note_start(struct dealer *dealer, size_t position)
{
	const struct cs_record *record = &dealer->sideband->records.items[position];
	const struct cs_unit *unit;
	size_t index;
	pid_t tid;

	if (record->event->header.type != PERF_RECORD_ITRACE_START)
		return 0;

	unit = cs_metadata__unit(dealer->metadata, record->cpu);
	if (!unit)
		return 0;

	index = unit - dealer->metadata->units;
	tid = record->event->itrace_start.tid;
	for (size_t i = 0; i < dealer->metadata->nr_units; i++) {
		struct users *users = &dealer->users[i];

		users->has_left |= i != index && users->any && users->tid == tid;
	}
	dealer->users[index].several |= dealer->users[index].any && dealer->users[index].tid != tid;
	dealer->users[index].any = true;
	dealer->users[index].tid = tid;
	return cs_array__add(&dealer->starts[index].list, position);
}

/* Forget the starts of the units whose trace @fragment has drained. */
static void note_drain(struct dealer *dealer, const struct cs_fragment *fragment)
{
	const struct cs_unit *drain = cs_fragment__drainer(dealer->metadata, fragment);

	for (size_t i = 0; i < dealer->metadata->nr_units; i++) {
		const struct cs_chunks *chunks = &dealer->chunks[i];

		if (dealer->metadata->units[i].sink == drain->sink)
			dealer->users[i].any = dealer->users[i].several = false;
		if (dealer->metadata->units[i].cpu == fragment->cpu ||
		    (chunks->list.nr &&
		     chunks->list.items[chunks->list.nr - 1].latest == fragment->drained)) {
			dealer->starts[i].list.nr = 0;
			dealer->users[i].has_left = false;
		}
	}
}

static void link_inputs(struct cs_chunks *chunks)
{
	for (size_t i = 1; i < chunks->list.nr; i++)
		chunks->list.items[i - 1].input.next = &chunks->list.items[i].input;
}

int cs_chunks__deal(struct cs_chunks *chunks, const struct cs_metadata *metadata,
		    const struct cs_fragments *fragments, const struct cs_sideband *sideband,
		    bool timed)
{
	struct dealer dealer = {
		.chunks = chunks,
		.metadata = metadata,
		.sideband = sideband,
		/* Finding the turns takes a pass over the trace, so only do it if it tells more. */
		.split = !timed || metadata->tid_source == CS_TID_NONE,
		.starts = calloc(metadata->nr_units, sizeof(struct cs_indexes)),
		.users = calloc(metadata->nr_units, sizeof(struct users)),
		.last_drained = calloc(metadata->nr_units, sizeof(struct cs_fragment *)),
	};
	size_t position = 0;
	int err = dealer.starts && dealer.users && dealer.last_drained ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < fragments->list.nr; i++) {
		const struct cs_fragment *fragment = &fragments->list.items[i];

		for (; !err && position < fragment->drained; position++)
			err = note_start(&dealer, position);
		if (!err)
			err = deal_fragment(&dealer, fragment);
		if (i + 1 < fragments->list.nr && fragment[1].drained != fragment->drained)
			note_drain(&dealer, fragment);
	}

	for (size_t i = 0; i < metadata->nr_units; i++)
		link_inputs(&chunks[i]);

	for (size_t i = 0; dealer.starts && i < metadata->nr_units; i++)
		free(dealer.starts[i].list.items);
	free(dealer.starts);
	free(dealer.users);
	free(dealer.last_drained);
	return err;
}
