// SPDX-License-Identifier: GPL-2.0
#include "chunks.h"
#include "util/cs-etm.h"
#include <linux/err.h>
#include <linux/kernel.h>
#include <perf/event.h>

struct dealer {
	struct cs_chunks *chunks;
	const struct cs_metadata *metadata;
	const struct cs_sideband *sideband;
	/* For each unit, the position after its first ITRACE_START since it was drained, or 0. */
	size_t *started;
};

const struct cs_unit *cs_chunks__drain(const struct cs_metadata *metadata,
				       const struct cs_fragment *fragment)
{
	const struct cs_unit *unit = cs_metadata__unit(metadata, fragment->cpu);

	for (size_t i = 0; !unit && i < metadata->nr_units; i++) {
		if (metadata->units[i].has_trace_id)
			unit = &metadata->units[i];
	}
	return unit ?: metadata->units;
}

static int add_chunk(struct dealer *dealer, const struct cs_unit *unit,
		     const struct cs_fragment *fragment, struct cs_chunk chunk)
{
	size_t index = unit - dealer->metadata->units, started = dealer->started[index];

	chunk.earliest = started ?: fragment->previous;
	chunk.latest = fragment->drained;
	chunk.per_thread = fragment->per_thread;
	chunk.tid = fragment->tid;
	/* An event that follows a task follows its children too, and a sink may serve several. */
	if (started && chunk.tid != -1 && !(fragment->per_thread && unit->cpu == fragment->cpu))
		chunk.tid = dealer->sideband->records.items[started - 1].event->itrace_start.tid;
	return cs_array__add(&dealer->chunks[index].list, chunk);
}

/* Deal out frames that hold no barrier. */
static int deal_frames(struct dealer *dealer, const struct cs_fragment *fragment, const u8 *data,
		       const struct cs_frame_survey *survey, struct cs_chunk chunk)
{
	const struct cs_unit *drain = cs_metadata__unit(dealer->metadata, fragment->cpu);
	bool dealt = false, strays = false;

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
		if (add_chunk(dealer, unit, fragment, chunk))
			return -ENOMEM;
		dealt = true;
	}

	if (dealt)
		chunk.lost_before = chunk.lost_after = false;
	if (!strays && !chunk.lost_before && !chunk.lost_after)
		return 0;

	chunk.input = (struct cs_input){ .data = data };
	chunk.has_strays = strays;
	return add_chunk(dealer, cs_chunks__drain(dealer->metadata, fragment), fragment, chunk);
}

static int deal_fragment(struct dealer *dealer, const struct cs_fragment *fragment)
{
	struct cs_chunk chunk = { .lost_before = fragment->lost_before };
	const u8 *data = fragment->data;
	size_t size = fragment->size;

	if (fragment->raw || !size) {
		chunk.input = (struct cs_input){ .data = data, .size = size };
		chunk.input.trace_id = size ? CS_TRACE_ID_RAW : 0;
		chunk.lost_after = fragment->lost_after;
		return add_chunk(dealer, cs_chunks__drain(dealer->metadata, fragment), fragment,
				 chunk);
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

static void note_start(struct dealer *dealer, size_t position)
{
	const struct cs_record *record = &dealer->sideband->records.items[position];
	const struct cs_unit *unit;

	if (record->event->header.type != PERF_RECORD_ITRACE_START)
		return;

	unit = cs_metadata__unit(dealer->metadata, record->cpu);
	if (unit && !dealer->started[unit - dealer->metadata->units])
		dealer->started[unit - dealer->metadata->units] = position + 1;
}

/* Forget the starts of the units whose trace @fragment has drained. */
static void note_drain(struct dealer *dealer, const struct cs_fragment *fragment)
{
	for (size_t i = 0; i < dealer->metadata->nr_units; i++) {
		const struct cs_chunks *chunks = &dealer->chunks[i];

		if (dealer->metadata->units[i].cpu == fragment->cpu ||
		    (chunks->list.nr &&
		     chunks->list.items[chunks->list.nr - 1].latest == fragment->drained))
			dealer->started[i] = 0;
	}
}

int cs_chunks__deal(struct cs_chunks *chunks, const struct cs_metadata *metadata,
		    const struct cs_fragments *fragments, const struct cs_sideband *sideband)
{
	struct dealer dealer = {
		.chunks = chunks,
		.metadata = metadata,
		.sideband = sideband,
		.started = calloc(metadata->nr_units, sizeof(size_t)),
	};
	int err = dealer.started ? 0 : -ENOMEM;
	size_t position = 0;

	for (size_t i = 0; !err && i < fragments->list.nr; i++) {
		const struct cs_fragment *fragment = &fragments->list.items[i];

		for (; position < fragment->drained; position++)
			note_start(&dealer, position);
		err = deal_fragment(&dealer, fragment);
		if (i + 1 < fragments->list.nr && fragment[1].drained != fragment->drained)
			note_drain(&dealer, fragment);
	}
	free(dealer.started);
	return err;
}
