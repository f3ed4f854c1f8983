// SPDX-License-Identifier: GPL-2.0
#include "order.h"
#include "util/dso.h"
#include "util/machine.h"
#include "util/map.h"
#include "util/maps.h"
#include "util/session.h"
#include "util/thread.h"
#include <perf/event.h>

/* arm64's numbers. */
#define NR_EXIT 93
#define NR_EXIT_GROUP 94
#define NR_PRCTL 167
#define NR_EXECVE 221
#define NR_EXECVEAT 281

/* Keeps the cost of each return to user space, and of each stray address, bounded. */
#define MAX_PENDING_CHANGES 64
#define MAX_PENDING_MAPS 4096

static const struct cs_record *record_at(const struct cs_place *place, size_t index)
{
	return &place->sideband->records.items[index];
}

/* The first position that neither this CPU nor the tool has passed. */
static size_t pending(const struct cs_place *place)
{
	return max(place->position, place->sideband->position);
}

size_t cs_order__exists(const struct cs_place *place, const struct cs_task *task)
{
	const struct cs_indexes *changes = &task->changes;

	if (!changes->list.nr || changes->list.items[0] >= place->latest)
		return place->position;
	return max_t(size_t, place->position, (changes->list.items[0] + 1));
}

size_t cs_order__arrives(const struct cs_place *place, const struct cs_task *task)
{
	/* The record just passed may be the very one. */
	cs_indexes__for_each(index, &task->arrivals, place->position - !!place->position,
			     place->latest) {
		if (record_at(place, *index)->cpu == place->cpu)
			return *index + 1;
	}
	return place->position;
}

/* The position up to which @task stays on this CPU, and so makes its records in this trace. */
static size_t horizon(const struct cs_place *place, const struct cs_task *task)
{
	unsigned int seen = 0;

	cs_indexes__for_each(index, &task->arrivals, place->position, place->latest) {
		if (record_at(place, *index)->cpu != place->cpu)
			return *index;
		if (++seen == MAX_PENDING_MAPS)
			return *index;
	}
	return place->latest;
}

static bool is_rebirth(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_FORK ||
	       (event->header.type == PERF_RECORD_COMM &&
		(event->header.misc & PERF_RECORD_MISC_COMM_EXEC));
}

static bool is_mmap(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP || event->header.type == PERF_RECORD_MMAP2;
}

static const char *mmap_filename(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP ? event->mmap.filename : event->mmap2.filename;
}

static int is_replaced(struct map *map, void *data)
{
	const union perf_event *event = data;
	const struct perf_record_mmap *mmap = &event->mmap;
	size_t room = (const char *)event + event->header.size - mmap_filename(event);

	return map__start(map) < mmap->start + mmap->len && mmap->start < map__end(map) &&
	       (map__start(map) - map__pgoff(map) != mmap->start - mmap->pgoff ||
		strncmp(dso__name(map__dso(map)), mmap_filename(event), room));
}

/* Would delivering @event change what earlier code looks like? A mere new mapping would not. */
static bool is_visible(const struct cs_place *place, const union perf_event *event)
{
	struct thread *thread;
	bool replaces;

	if (!is_mmap(event))
		return true;

	thread = machine__find_thread(&place->sideband->session->machines.host, -1, event->mmap.tid);
	replaces = thread && maps__for_each_map(thread__maps(thread), is_replaced, (void *)event);
	thread__put(thread);
	return replaces;
}

static bool may_be_reborn(const struct cs_task *task, u64 addr)
{
	int number = task->left.number;

	if (!task->has_left || !task->left.is_syscall || task->left.is_exec ||
	    cs_entry__resumes_at(&task->left, addr))
		return false;
	return number == NR_EXECVE || number == NR_EXECVEAT || number == NR_EXIT ||
	       number == NR_EXIT_GROUP || (number < 0 && addr);
}

ssize_t cs_order__returns(const struct cs_place *place, const struct cs_task *task, u64 addr,
			  struct cs_decoder *decoder)
{
	bool reborn = may_be_reborn(task, addr);
	bool renamed = task->has_left && task->left.number == NR_PRCTL;
	const u32 *first = cs_indexes__from(&task->changes, pending(place));
	size_t position = place->position, last = 0, end;
	struct cs_sighting next_call;
	int err;

	if (!first || first == task->changes.list.items + task->changes.list.nr)
		return position;

	end = horizon(place, task);
	cs_indexes__for_each(index, &task->changes, *first, end) {
		const union perf_event *event = record_at(place, *index)->event;

		if (index - first == MAX_PENDING_CHANGES)
			break;
		if (is_rebirth(event) ? reborn : renamed && !is_mmap(event)) {
			position = *index + 1;
			reborn = renamed = false;
		} else if (is_visible(place, event)) {
			last = *index + 1;
			renamed &= !is_rebirth(event);
		}
	}
	if (last <= position)
		return position;

	/* A thread makes its records in system calls. With none to come, they have all been made. */
	err = cs_decoder__look_ahead(decoder, CS_LANDMARK_CALL, &next_call);
	if (err)
		return err;
	return next_call.found ? position : last;
}

size_t cs_order__maps(const struct cs_place *place, const struct cs_task *leader, pid_t tid,
		      u64 addr)
{
	const struct cs_sideband *sideband = place->sideband;
	unsigned int seen = 0;

	/* With no times, the records of different threads are in no known order. */
	cs_indexes__for_each(index, &leader->maps, sideband->position,
			     sideband->has_times ? place->latest : sideband->records.nr) {
		const struct perf_record_mmap *mmap = &record_at(place, *index)->event->mmap;

		if (addr - mmap->start < mmap->len &&
		    (*index < place->latest || (pid_t)mmap->tid != tid))
			return max_t(size_t, place->position, (*index + 1));
		if (++seen == MAX_PENDING_MAPS)
			break;
	}
	return place->position;
}
