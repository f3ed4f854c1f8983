// SPDX-License-Identifier: GPL-2.0
#include "census.h"
#include "input.h"
#include "util/cs-etm/stream.h"
#include "util/symbol.h"
#include "util/thread.h"
#include <linux/sizes.h>
#include <linux/zalloc.h>

/* What is kept in a flow's notes: its unit, and the last image's place in the list. */
enum {
	UNIT,
	LAST_IMAGE
};

void amount__add(struct amount *sum, const struct amount *more)
{
	sum->insns += more->insns;
	if (more->first && (!sum->first || more->first < sum->first))
		sum->first = more->first;
	sum->last = max(sum->last, more->last);
}

static u64 count_bytes(struct cs_input input)
{
	u8 buffer[SZ_16K];
	u64 bytes = 0;

	if (input.trace_id == CS_TRACE_ID_RAW && !input.limited)
		return input.size - input.skip;
	for (size_t got; (got = cs_input__read(&input, buffer, sizeof(buffer)));)
		bytes += got;
	return bytes;
}

static void begin(struct cs_observer *observer, const struct cs_stage *stage,
		  const struct cs_chunks *chunks, const struct cs_fragments *fragments)
{
	struct census *census = container_of(observer, struct census, observer);
	const struct cs_metadata *metadata = stage->metadata;

	census->units = calloc(metadata->nr_units, sizeof(*census->units));
	if (!census->units) {
		observer->error = -ENOMEM;
		return;
	}

	for (size_t i = 0; i < metadata->nr_units; i++) {
		cs_array__for_each(chunk, &chunks[i].list)
			census->units[i].bytes += count_bytes(chunk->input);
	}
	cs_array__for_each(fragment, &fragments->list) {
		struct census_unit *unit =
			&census->units[cs_fragment__drainer(metadata, fragment) - metadata->units];

		unit->drained_bytes += fragment->size;
		unit->nr_drains++;
		unit->is_raw |= fragment->raw;
	}
}

/* NULL if out of memory. */
static struct census_thread *thread_of(struct census *census, const struct cs_runner *runner)
{
	struct census_thread *thread = runner->task->note;
	const char *comm;

	if (likely(thread && thread->epoch == runner->leader->epoch))
		return thread;

	comm = thread__comm_str(runner->thread) ?: "";
	if (!thread || thread->pid != runner->pid || strcmp(thread->comm, comm) != 0) {
		thread = zalloc(sizeof(*thread));
		if (!thread || cs_array__add(&census->threads, thread)) {
			free(thread);
			return NULL;
		}
		*thread = (struct census_thread){ .vm = runner->vm,
						  .pid = runner->pid,
						  .tid = runner->tid,
						  .comm = strdup(comm) };
		if (!thread->comm)
			return NULL;
		runner->task->note = thread;
	}
	thread->epoch = runner->leader->epoch;
	return thread;
}

static u64 time_of(struct cs_flow *flow, u64 timestamp)
{
	u64 time = max(flow->since, flow->clock.time);

	if (!flow->conversion)
		return 0;
	return max(time, timestamp ? tsc_to_perf_time(timestamp, flow->conversion) : 0);
}

/* Give @amount to the flow's CPU, its thread and its last image. */
static void credit(struct census *census, struct cs_flow *flow, const struct amount *amount)
{
	const struct cs_stage *stage = census->observer.stage;
	size_t index = flow->notes[LAST_IMAGE];
	struct census_thread *thread;
	int err = census->observer.error;

	if (symbol_conf.dso_list && !input__wants_dso(stage->world.images.list.items[index]->dso))
		return;

	thread = thread_of(census, &flow->runner);
	while (!err && census->images.nr <= index)
		err = cs_array__add(&census->images, (struct amount){});
	if (err || !thread) {
		census->observer.error = -ENOMEM;
		return;
	}

	if (!flow->notes[UNIT])
		flow->notes[UNIT] = 1 + cs_metadata__unit(stage->metadata, flow->runner.cpu) -
				    stage->metadata->units;
	amount__add(&census->units[flow->notes[UNIT] - 1].amount, amount);
	amount__add(&census->images.items[index], amount);
	amount__add(&thread->amount, amount);
}

static void ran(struct cs_observer *observer, struct cs_flow *flow, const struct cs_step *steps,
		unsigned int nr)
{
	struct census *census = container_of(observer, struct census, observer);
	const struct cs_images *images = &observer->stage->world.images;
	u64 before = flow->insns, timestamp = flow->timestamp;

	for (const struct cs_step *step = steps, *end = steps + nr; step < end;) {
		size_t index = cs_images__index(images, step->block->flat_addr);
		const struct cs_image *image = &images->list.items[index]->image;
		u64 start = step->ip - (step->block->flat_addr - image->base);
		struct amount amount = { .first = time_of(flow, step->timestamp ?: timestamp) };

		for (; step < end && step->ip - start < image->size; step++)
			timestamp = step->timestamp ?: timestamp;
		amount.insns = step[-1].insns - before;
		amount.last = time_of(flow, timestamp);
		before = step[-1].insns;
		flow->notes[LAST_IMAGE] = index;
		credit(census, flow, &amount);
	}
}

static void stopped(struct cs_observer *observer, struct cs_flow *flow, u64 addr __maybe_unused,
		    const struct cs_edge *exception __maybe_unused)
{
	struct census *census = container_of(observer, struct census, observer);

	/* With a filter, it may be the first code beyond it that has stopped us. */
	if (flow->conversion && flow->last.block && !flow->opts->range_num &&
	    flow->runner.task->note && !flow->runner.task->is_filtered)
		credit(census, flow, &(struct amount){ .last = cs_flow__now(flow) });
}

void census__init(struct census *census)
{
	*census = (struct census){
		.observer = { .begin = begin,
			      .ran = ran,
			      .stopped = stopped,
			      .needs_times = symbol_conf.dso_list_str,
			      .tells_faults = true },
	};
}

void census__exit(struct census *census)
{
	cs_array__for_each(thread, &census->threads) {
		free((*thread)->comm);
		free(*thread);
	}
	free(census->threads.items);
	free(census->images.items);
	free(census->units);
}
