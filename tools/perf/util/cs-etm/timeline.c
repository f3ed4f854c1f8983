// SPDX-License-Identifier: GPL-2.0
/*
 * The stream that is furthest behind always runs, and draws the sideband along. Streams with a
 * timestamp are compared by it. One without can be compared only by its position in the sideband.
 */
#include "timeline.h"
#include "util/auxtrace.h"
#include "util/session.h"

struct timeline {
	struct cs_stream **streams;
	struct auxtrace_heap by_stamp, by_position;
	struct cs_stream *running;
};

static int on_fault(void *data, u64 addr, bool can_wait)
{
	struct timeline *timeline = data;

	return cs_stream__fault(timeline->running, addr, can_wait);
}

static int enqueue(struct timeline *timeline, unsigned int index)
{
	const struct cs_progress *progress = &timeline->streams[index]->progress;

	if (progress->stamp)
		return auxtrace_heap__add(&timeline->by_stamp, index, progress->stamp);
	return auxtrace_heap__add(&timeline->by_position, index, progress->position);
}

/* The progress of a heap's first stream; if there is none, what any stream is behind. */
static struct cs_progress first_of(const struct timeline *timeline,
				   const struct auxtrace_heap *heap)
{
	if (!heap->heap_cnt)
		return (struct cs_progress){ .stamp = UINT64_MAX, .position = SIZE_MAX };
	return timeline->streams[heap->heap_array[0].queue_nr]->progress;
}

static int run_next(struct timeline *timeline)
{
	struct auxtrace_heap *heap = &timeline->by_stamp;
	struct cs_progress stamped, unstamped;
	unsigned int index;
	int ret;

	if (first_of(timeline, &timeline->by_position).position < first_of(timeline, heap).position)
		heap = &timeline->by_position;
	index = heap->heap_array[0].queue_nr;
	auxtrace_heap__pop(heap);

	stamped = first_of(timeline, &timeline->by_stamp);
	unstamped = first_of(timeline, &timeline->by_position);
	timeline->running = timeline->streams[index];
	ret = cs_stream__run(timeline->running, stamped, unstamped.position);
	return ret > 0 ? enqueue(timeline, index) : ret;
}

static int open_streams(struct timeline *timeline, struct cs_stage *stage,
			const struct cs_chunks *chunks)
{
	int err = 0;

	for (size_t i = 0; !err && i < stage->metadata->nr_units; i++) {
		if (!chunks[i].list.nr)
			continue;
		timeline->streams[i] = cs_stream__new(stage, &stage->metadata->units[i],
						      &chunks[i]);
		err = timeline->streams[i] ? enqueue(timeline, i) : -EINVAL;
	}
	return err;
}

int cs_timeline__play(struct cs_stage *stage, struct cs_sideband *sideband,
		      const struct cs_fragments *fragments)
{
	size_t nr_units = stage->metadata->nr_units;
	struct timeline timeline = { .streams = calloc(nr_units, sizeof(struct cs_stream *)) };
	struct cs_chunks *chunks = calloc(nr_units, sizeof(*chunks));
	int err = cs_world__init(&stage->world, sideband, on_fault, &timeline);

	if (!timeline.streams || !chunks) {
		nr_units = 0;
		err = -ENOMEM;
	}
	if (!err)
		err = cs_chunks__deal(chunks, stage->metadata, fragments, sideband,
				      stage->timing != CS_TIMING_NONE);
	if (!err)
		err = open_streams(&timeline, stage, chunks);
	if (!err)
		err = cs_world__advance(&stage->world, 0);
	while (!err && timeline.by_stamp.heap_cnt + timeline.by_position.heap_cnt)
		err = run_next(&timeline);
	if (!err)
		err = cs_world__advance(&stage->world, sideband->records.nr);

	for (size_t i = 0; i < nr_units; i++) {
		cs_stream__delete(timeline.streams[i]);
		free(chunks[i].list.items);
	}
	auxtrace_heap__free(&timeline.by_stamp);
	auxtrace_heap__free(&timeline.by_position);
	free(timeline.streams);
	free(chunks);
	cs_world__exit(&stage->world);
	return err;
}
