// SPDX-License-Identifier: GPL-2.0
#include "order.h"
#include "remap.h"
#include "util/evlist.h"
#include "util/sample.h"
#include "util/session.h"
#include <perf/event.h>

#define MAX_UNTRACED_SAMPLES 1024

/* How many records one question may look at, which keeps decoding linear. */
#define MAX_LOOK_AHEAD 1024

/* Visit the indexes from position @from up to, and not including, position @to. */
#define for_each_ahead(index, indexes, from, to)                                       \
	for (const u32 *(index) = cs_indexes__from(indexes, from), *__first = (index); \
	     cs_indexes__holds(indexes, index) && *(index) < (to) &&                   \
	     (index) - __first < MAX_LOOK_AHEAD;                                       \
	     (index)++)

static const union perf_event *event_at(const struct cs_place *place, size_t index)
{
	return place->sideband->records.items[index].event;
}

static bool is_here(const struct cs_place *place, size_t index)
{
	return place->sideband->records.items[index].cpu == place->cpu;
}

static void pass(struct cs_place *place, size_t index)
{
	place->position = max(place->position, index + 1);
}

/* The first position that neither this CPU nor the tool has passed. */
static size_t pending(const struct cs_place *place)
{
	return max(place->position, place->sideband->position);
}

void cs_order__exists(struct cs_place *place, const struct cs_task *task)
{
	if (task->changes.list.nr && task->changes.list.items[0] < place->latest)
		pass(place, task->changes.list.items[0]);
}

static void arrive_from(struct cs_place *place, const struct cs_task *task, size_t from)
{
	for_each_ahead(index, &task->arrivals, from, place->latest) {
		if (is_here(place, *index)) {
			pass(place, *index);
			return;
		}
	}
}

void cs_order__arrives(struct cs_place *place, const struct cs_task *task)
{
	/* The record just passed may be the very one. */
	arrive_from(place, task, place->position - !!place->position);
}

/* Where @task first leaves for another CPU, if that is before @end; else @end. */
static size_t departure(const struct cs_place *place, const struct cs_task *task, size_t end)
{
	for_each_ahead(index, &task->arrivals, place->position, end) {
		if (!is_here(place, *index))
			return *index;
	}
	return end;
}

/* A thread that does not go on from where it left off has run elsewhere, if the records say so. */
static void follow_migration(struct cs_place *place, const struct cs_task *task, u64 addr)
{
	const struct cs_entry *left = &task->left;
	size_t away;

	if (left->number == NR_SCHED_SETAFFINITY) {
		const u32 *next = cs_indexes__from(&task->arrivals, place->position);

		if (!cs_indexes__holds(&task->arrivals, next) || is_here(place, *next))
			return;
	} else if (!addr || cs_entry__resumes_at(left, addr) || left->number == NR_RT_SIGRETURN) {
		return;
	}

	away = departure(place, task, place->latest);
	if (away < place->latest)
		arrive_from(place, task, away);
}

static bool is_mmap(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_MMAP || event->header.type == PERF_RECORD_MMAP2;
}

static bool is_rebirth(const union perf_event *event)
{
	return event->header.type == PERF_RECORD_FORK ||
	       (event->header.type == PERF_RECORD_COMM &&
		(event->header.misc & PERF_RECORD_MISC_COMM_EXEC));
}

static bool is_rename(const union perf_event *event)
{
	return !is_mmap(event) && !is_rebirth(event);
}

/* Pass the next of the task's records that @matches, if it makes that on this CPU. */
static bool pass_next(struct cs_place *place, const struct cs_task *task,
		      bool (*matches)(const union perf_event *event))
{
	for_each_ahead(index, &task->changes, pending(place), place->latest) {
		if (matches(event_at(place, *index))) {
			if (departure(place, task, *index) < *index)
				return false;
			pass(place, *index);
			return true;
		}
		if (is_rebirth(event_at(place, *index)))
			break;
	}
	return false;
}

static bool may_be_reborn(const struct cs_entry *left, u64 addr)
{
	if (!left->is_syscall || left->is_reborn || cs_entry__resumes_at(left, addr))
		return false;
	return left->number == NR_EXECVE || left->number == NR_EXECVEAT ||
	       left->number == NR_EXIT || left->number == NR_EXIT_GROUP ||
	       (left->number < 0 && addr);
}

/*
 * The first pending record of @task that would change what its earlier code looks like, or
 * SIZE_MAX. A mere new mapping would not, and can wait until its code runs.
 */
static size_t next_visible(const struct cs_place *place, struct cs_task *task)
{
	const struct cs_task *leader = cs_tasks__find(place->tasks, task->vm, task->pid);
	const u32 *first = cs_indexes__from(&task->changes, pending(place));
	const u32 *maps = leader ? cs_indexes__from(&leader->maps, place->sideband->position) :
				   NULL;

	if (!cs_indexes__holds(&task->changes, first))
		return SIZE_MAX;
	if (task->visible_from == first && task->visible_maps == maps)
		return task->visible;

	if (task->visible_from != first)
		task->suspect_calls = 0;
	task->visible_from = first;
	/* The answer holds until the process's maps change, which undelivered records may do. */
	task->visible_maps = place->position > place->sideband->position ? first : maps;
	task->visible = SIZE_MAX;
	for_each_ahead(index, &task->changes, *first, SIZE_MAX) {
		if (!is_mmap(event_at(place, *index)) ||
		    cs_remap__replaces(place->sideband, task, event_at(place, *index))) {
			task->visible = *index;
			break;
		}
	}
	return task->visible;
}

/*
 * Did the mmap() that has just returned make the record at @index, which replaces code? Not if a
 * record that comes first still waits for its code to run.
 */
static bool made_replacement(const struct cs_place *place, const struct cs_task *task, size_t index)
{
	const struct cs_task *leader = cs_tasks__find(place->tasks, task->vm, task->pid);

	if (task->left.number != NR_MMAP || !is_mmap(event_at(place, index)) || !leader ||
	    !leader->space)
		return false;

	/* The vDSO may never run. */
	for (const u32 *earlier = task->visible_from; *earlier < index; earlier++) {
		if (cs_remap__is_of_file(event_at(place, *earlier)))
			return false;
	}
	return cs_remap__is_made(place->sideband, task, leader->space, event_at(place, index));
}

/* A thread makes its records in system calls. With none to come, they have all been made. */
static void pass_the_rest(struct cs_place *place, const struct cs_task *task, size_t visible,
			  u64 addr)
{
	/* A birth is not its own doing: the ID may go to another thread once this one is killed. */
	bool may_be_new = task->has_run &&
			  !(task->has_left && cs_entry__resumes_at(&task->left, addr));
	size_t end = departure(place, task, place->latest);

	for_each_ahead(index, &task->changes, visible, end) {
		if (event_at(place, *index)->header.type == PERF_RECORD_FORK && !may_be_new)
			break;
		pass(place, *index);
	}
	place->in_doubt = place->position > visible && task->suspect_calls > 1 &&
			  !is_rebirth(event_at(place, visible));
}

int cs_order__returns(struct cs_place *place, struct cs_task *task, u64 addr,
		      struct cs_decoder *decoder)
{
	struct cs_entry *left = task->has_left && !task->left.is_placed ? &task->left : NULL;
	struct cs_sighting next_call;
	size_t visible;
	int err;

	if (left && !(may_be_reborn(left, addr) && pass_next(place, task, is_rebirth))) {
		if (left->number == NR_PRCTL)
			pass_next(place, task, is_rename);
		else if (place->may_have_moved)
			follow_migration(place, task, addr);
	}
	if (left)
		left->is_placed = true;

	visible = next_visible(place, task);
	if (visible >= place->latest)
		return 0;
	if (left && made_replacement(place, task, visible) &&
	    departure(place, task, visible) == visible)
		pass(place, visible);
	else if (left && left->is_syscall && (left->number < 0 || left->number == NR_MMAP))
		task->suspect_calls++;

	err = cs_decoder__look_ahead(decoder, CS_LANDMARK_CALL, &next_call);
	if (!err && !next_call.found)
		pass_the_rest(place, task, visible, addr);
	return err;
}

void cs_order__maps(struct cs_place *place, const struct cs_task *task, pid_t pid, u64 addr)
{
	const struct cs_task *leader = cs_tasks__find(place->tasks, task->vm, pid);
	const struct cs_sideband *sideband = place->sideband;

	if (!leader)
		return;

	/* With no times, the records of different threads are in no known order. */
	for_each_ahead(index, &leader->maps, sideband->position,
		       sideband->has_times ? place->latest : SIZE_MAX) {
		const struct perf_record_mmap *mmap = &event_at(place, *index)->mmap;

		if (addr - mmap->start < mmap->len &&
		    (*index < place->latest || (pid_t)mmap->tid != task->tid)) {
			pass(place, *index);
			return;
		}
	}
}

void cs_order__struck(struct cs_place *place, const struct cs_task *task, u64 addr, u8 cpumode)
{
	const u32 *index = cs_indexes__from(&task->samples,
					    max(place->position, place->sideband->position));

	/* Those in a mode that is not traced never find their exception. */
	for (int left = MAX_UNTRACED_SAMPLES;
	     left-- && cs_indexes__holds(&task->samples, index) && *index < place->latest;
	     index++) {
		union perf_event *event = place->sideband->records.items[*index].event;
		struct perf_sample sample;

		if ((event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK) != cpumode)
			continue;

		perf_sample__init(&sample, /*all=*/true);
		if (!evlist__parse_sample(place->sideband->session->evlist, event, &sample) &&
		    sample.ip == addr)
			place->position = *index + 1;
		perf_sample__exit(&sample);
		/* Several events may have overflowed at once. */
		if (place->position != *index + 1)
			return;
	}
}
