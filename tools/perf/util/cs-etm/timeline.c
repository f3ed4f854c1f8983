// SPDX-License-Identifier: GPL-2.0
/*
 * The stream that is furthest behind always runs, and draws the sideband along. Streams with a
 * timestamp are compared by it. One without can be compared only by its position in the sideband.
 */
#include "timeline.h"
#include "decoder/pool.h"
#include "isa.h"
#include "observer.h"
#include "pace.h"
#include "util/auxtrace.h"
#include "util/session.h"
#include "window.h"
#include <limits.h>

/* A binary heap of streams, with room for all. */
struct queue {
	struct cs_stream **streams;
	size_t nr;
};

struct timeline {
	struct cs_stream **streams;
	struct queue stamped, unstamped;
	struct cs_stream *running;
};

static int on_fault(void *data, u64 addr, bool can_wait)
{
	struct timeline *timeline = data;

	return cs_pace__fault(timeline->running, addr, can_wait);
}

static bool precedes(const struct cs_stream *a, const struct cs_stream *b)
{
	return cs_progress__precedes(&a->progress, &b->progress);
}

static void enqueue(struct timeline *timeline, struct cs_stream *stream)
{
	struct queue *queue = stream->progress.stamp ? &timeline->stamped : &timeline->unstamped;
	size_t at = queue->nr++;

	for (; at && precedes(stream, queue->streams[(at - 1) / 2]); at = (at - 1) / 2)
		queue->streams[at] = queue->streams[(at - 1) / 2];
	queue->streams[at] = stream;
}

static struct cs_stream *dequeue(struct queue *queue)
{
	struct cs_stream *first = queue->streams[0], *last = queue->streams[--queue->nr];
	size_t at = 0;

	for (size_t child = 1; child < queue->nr; at = child, child = 2 * at + 1) {
		child += child + 1 < queue->nr &&
			 precedes(queue->streams[child + 1], queue->streams[child]);
		if (!precedes(queue->streams[child], last))
			break;
		queue->streams[at] = queue->streams[child];
	}
	queue->streams[at] = last;
	return first;
}

static const struct cs_progress *first_of(const struct queue *queue)
{
	static const struct cs_progress never = {
		.stamp = UINT64_MAX,
		.position = SIZE_MAX,
		.cpu = INT_MAX,
	};

	return queue->nr ? &queue->streams[0]->progress : &never;
}

static int run_next(struct timeline *timeline, const struct cs_sideband *sideband)
{
	struct queue *stamped = &timeline->stamped, *unstamped = &timeline->unstamped;
	size_t reached = max(first_of(stamped)->position, sideband->position);
	int ret;

	timeline->running = dequeue(
		unstamped->nr && first_of(unstamped)->position <= reached ? unstamped : stamped);
	ret = cs_stream__run(timeline->running, first_of(stamped), first_of(unstamped));
	if (ret > 0)
		enqueue(timeline, timeline->running);
	return min(ret, 0);
}

static int open_streams(struct timeline *timeline, struct cs_stage *stage,
			const struct cs_chunks *chunks)
{
	u64 bytes = 0;

	for (size_t i = 0; i < stage->metadata->nr_units; i++) {
		cs_array__for_each(chunk, &chunks[i].list)
			bytes += chunk->input.size;
		if (!chunks[i].list.nr)
			continue;
		timeline->streams[i] = cs_stream__new(stage, &stage->metadata->units[i],
						      &chunks[i]);
		if (!timeline->streams[i])
			return -EINVAL;
		enqueue(timeline, timeline->streams[i]);
	}
	cs_meter__init(&stage->meter, bytes,
		       !stage->opts->sum && !stage->opts->inject && !stage->observer);
	return 0;
}

int cs_timeline__play(struct cs_stage *stage, struct cs_sideband *sideband,
		      const struct cs_fragments *fragments)
{
	struct cs_observer *observer = stage->observer;
	size_t nr_units = stage->metadata->nr_units;
	struct timeline timeline = { .streams = calloc(3 * nr_units, sizeof(struct cs_stream *)) };
	struct cs_chunks *chunks = calloc(nr_units, sizeof(*chunks));
	int err = cs_world__init(&stage->world, sideband, &stage->samples->tally, on_fault,
				 &timeline);
	int flushed;

	if (!timeline.streams || !chunks) {
		nr_units = 0;
		err = -ENOMEM;
	} else {
		timeline.stamped.streams = timeline.streams + nr_units;
		timeline.unstamped.streams = timeline.streams + 2 * nr_units;
	}
	stage->world.images.optional = stage->opts->quick || (observer && observer->tells_faults);
	stage->world.names_early = stage->timing == CS_TIMING_NONE;
	stage->pool = cs_pool__new(stage->max_threads);
	cs_window__init(stage);
	cs_isa__serve(&stage->world.images);
	if (!err)
		err = cs_chunks__deal(chunks, stage->metadata, fragments, sideband,
				      stage->timing != CS_TIMING_NONE);
	if (!err && observer && observer->begin) {
		observer->begin(observer, stage, chunks, fragments);
		err = observer->error;
	}
	if (!err)
		err = open_streams(&timeline, stage, chunks);
	if (!err)
		err = cs_world__advance(&stage->world, 0);
	while (!err && timeline.stamped.nr + timeline.unstamped.nr)
		err = run_next(&timeline, sideband);
	if (!err)
		err = cs_world__advance(&stage->world, sideband->records.nr);
	/* Even after a failure, the tool has a right to the samples that came before it. */
	flushed = cs_tally__flush(&stage->samples->tally);
	cs_isa__serve(NULL);
	cs_meter__exit(&stage->meter);
	if (observer) {
		observer->error = observer->error ?: err;
		if (!observer->error && !session_done())
			observer->end(observer, stage);
		if (observer->release)
			observer->release(observer);
		err = observer->error;
	}

	for (size_t i = 0; i < nr_units; i++) {
		cs_stream__delete(timeline.streams[i]);
		free(chunks[i].list.items);
	}
	cs_pool__delete(stage->pool);
	free(timeline.streams);
	free(chunks);
	cs_world__exit(&stage->world);
	return err ?: flushed;
}
