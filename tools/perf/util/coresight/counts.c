// SPDX-License-Identifier: GPL-2.0
/* Logs the steps that run. To count them takes half as long as decoding, so a thread does that. */
#include "counts.h"
#include "input.h"
#include "step-counts.h"
#include "util/cs-etm/decoder/pool.h"
#include "util/cs-etm/observer.h"
#include "util/cs-etm/stream.h"
#include <linux/sizes.h>

/* Bytes of trace. */
#define MIN_HELPED_SIZE SZ_512K

/* What is kept in a flow's notes. Its number counts from 1. */
enum {
	NUMBER,
	LAST_BLOCK,
	LAST_ATOMS
};

struct counts {
	struct cs_observer observer;
	bool with_blocks;
	struct binaries *binaries;
	u32 nr_flows;
	struct logged_step (*ring)[STEP_COUNTS_BATCH];
	/* Full batches, and steps in the one after them. */
	size_t nr_batches;
	unsigned int nr_steps;
	/* If it is in a pool, its jobs own @steps. */
	struct cs_queue queue;
	struct step_counts steps __aligned(64);
};

static struct logged_step *batch(const struct counts *counts, size_t number)
{
	return counts->ring[counts->queue.pool ? number % CS_QUEUE_SIZE : 0];
}

static void count_batch(struct counts *counts, size_t number)
{
	step_counts__add(&counts->steps, batch(counts, number), STEP_COUNTS_BATCH);
}

static bool do_job(struct cs_queue *queue, size_t number)
{
	count_batch(container_of(queue, struct counts, queue), number);
	return true;
}

static void begin(struct cs_observer *observer, const struct cs_stage *stage,
		  const struct cs_chunks *chunks __maybe_unused,
		  const struct cs_fragments *fragments)
{
	struct counts *counts = container_of(observer, struct counts, observer);
	u64 bytes = 0;

	cs_array__for_each(fragment, &fragments->list)
		bytes += fragment->size;
	counts->ring = malloc(CS_QUEUE_SIZE * sizeof(*counts->ring));
	observer->error = counts->ring ? step_counts__init(&counts->steps,
							   stage->metadata->nr_units, bytes) :
					 -ENOMEM;
	if (bytes >= MIN_HELPED_SIZE && cs_pool__has_room(stage->pool))
		cs_pool__add(stage->pool, &counts->queue, do_job);
}

static noinline void next_batch(struct counts *counts)
{
	size_t nr = ++counts->nr_batches;

	counts->nr_steps = 0;
	if (!counts->queue.pool) {
		count_batch(counts, nr - 1);
	} else if (!(nr % CS_QUEUE_STRIDE)) {
		cs_queue__allow(&counts->queue, nr);
		if (nr + CS_QUEUE_STRIDE > CS_QUEUE_SIZE)
			cs_queue__wait(&counts->queue, nr + CS_QUEUE_STRIDE - CS_QUEUE_SIZE);
	}
}

static void ran(struct cs_observer *observer, struct cs_flow *flow, const struct cs_step *steps,
		unsigned int nr)
{
	struct counts *counts = container_of(observer, struct counts, observer);

	if (unlikely(!flow->notes[NUMBER]))
		flow->notes[NUMBER] = ++counts->nr_flows;
	flow->notes[LAST_BLOCK] = (uintptr_t)steps[nr - 1].block;
	flow->notes[LAST_ATOMS] = steps[nr - 1].atoms;

	while (nr) {
		struct logged_step *log = batch(counts, counts->nr_batches) + counts->nr_steps;
		unsigned int part = min(nr, STEP_COUNTS_BATCH - counts->nr_steps);
		u32 number = flow->notes[NUMBER] - 1;

		for (unsigned int i = 0; i < part; i++)
			log[i] = (struct logged_step){ { (struct cs_block *)steps[i].block },
						       steps[i].atoms,
						       number };
		steps += part;
		nr -= part;
		counts->nr_steps += part;
		if (counts->nr_steps == STEP_COUNTS_BATCH)
			next_batch(counts);
	}
}

static void stopped(struct cs_observer *observer, struct cs_flow *flow, u64 addr,
		    const struct cs_edge *exception __maybe_unused)
{
	struct counts *counts = container_of(observer, struct counts, observer);
	struct cs_step last = { .block = (void *)(uintptr_t)flow->notes[LAST_BLOCK],
				.atoms = flow->notes[LAST_ATOMS] };
	struct logged_step stop = { .flow = flow->notes[NUMBER] - 1 };

	if (!last.block)
		return;

	flow->notes[LAST_BLOCK] = 0;
	while (cs_step__advance(&last))
		;
	if (cs_step__taken(&last)) {
		const struct cs_mapping *mapping =
			addr ? cs_space__find(flow->runner.leader->space, addr) : NULL;

		stop.stop_addr = mapping ? addr + mapping->bias : 0;
	} else {
		stop.stop_addr = last_insn(last.block);
	}

	batch(counts, counts->nr_batches)[counts->nr_steps] = stop;
	if (++counts->nr_steps == STEP_COUNTS_BATCH)
		next_batch(counts);
}

static void end(struct cs_observer *observer, const struct cs_stage *stage)
{
	struct counts *counts = container_of(observer, struct counts, observer);

	if (counts->queue.pool) {
		cs_queue__allow(&counts->queue, counts->nr_batches);
		cs_queue__wait(&counts->queue, counts->nr_batches);
	}
	step_counts__add(&counts->steps, batch(counts, counts->nr_batches), counts->nr_steps);
	observer->error = step_counts__finish(&counts->steps) ?:
				  flat_counts__deal(&counts->steps.flat, &stage->world.images,
						    counts->with_blocks, counts->binaries);
}

static void release(struct cs_observer *observer)
{
	struct counts *counts = container_of(observer, struct counts, observer);

	if (counts->queue.pool)
		cs_queue__remove(&counts->queue);
}

int counts__gather(const struct input *input, const char *path, bool with_blocks,
		   struct binaries *binaries)
{
	struct counts counts = {
		.observer = { .begin = begin,
			      .ran = ran,
			      .stopped = stopped,
			      .end = end,
			      .release = release },
		.with_blocks = with_blocks,
		.binaries = binaries,
	};
	int err = input__decode(input, path, &counts.observer);

	step_counts__exit(&counts.steps);
	free(counts.ring);
	return err ?: binaries__sort(binaries);
}
