// SPDX-License-Identifier: GPL-2.0
#include "tasks.h"
#include "decoder/space.h"
#include "util/hashmap.h"
#include <linux/err.h>
#include <linux/zalloc.h>
#include <perf/event.h>

static size_t hash_task(long key, void *ctx __maybe_unused)
{
	return ((const struct cs_task *)key)->tid;
}

static bool same_task(long left, long right, void *ctx __maybe_unused)
{
	const struct cs_task *a = (const void *)left, *b = (const void *)right;

	return a->vm == b->vm && a->tid == b->tid;
}

struct cs_task *cs_tasks__find(const struct cs_tasks *tasks, pid_t vm, pid_t tid)
{
	struct cs_task key, *task;

	key.vm = vm;
	key.tid = tid;
	return hashmap__find(tasks->by_tid, &key, &task) ? task : NULL;
}

struct cs_task *cs_tasks__findnew(struct cs_tasks *tasks, pid_t vm, pid_t tid)
{
	struct cs_task *task = cs_tasks__find(tasks, vm, tid);

	if (task)
		return task;

	task = zalloc(sizeof(*task));
	if (!task)
		return NULL;

	task->vm = vm;
	task->pid = -1;
	task->tid = tid;
	if (hashmap__add(tasks->by_tid, task, task))
		zfree(&task);
	return task;
}

static int add_index(struct cs_task *task, pid_t pid, size_t list_offset, u32 index)
{
	struct cs_indexes *indexes;

	if (!task)
		return -ENOMEM;

	if (task->pid == -1)
		task->pid = pid;
	indexes = (void *)task + list_offset;
	return cs_array__add(&indexes->list, index);
}

#define ADD_INDEX(list, pid, tid)                                                                 \
	add_index(cs_tasks__findnew(tasks, record->vm, tid), pid, offsetof(struct cs_task, list), \
		  index)

static int index_record(struct cs_tasks *tasks, const struct cs_record *record, u32 index)
{
	const union perf_event *event = record->event;

	switch (event->header.type) {
	case PERF_RECORD_FORK:
		return ADD_INDEX(changes, event->fork.pid, event->fork.tid);
	case PERF_RECORD_COMM:
		return ADD_INDEX(changes, event->comm.pid, event->comm.tid);
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		if (event->header.misc & PERF_RECORD_MISC_MMAP_DATA)
			return 0;
		return ADD_INDEX(changes, event->mmap.pid, event->mmap.tid) ?:
			       ADD_INDEX(maps, event->mmap.pid, event->mmap.pid);
	case PERF_RECORD_SAMPLE:
		return ADD_INDEX(samples, record->pid, record->tid);
	case PERF_RECORD_ITRACE_START:
		return ADD_INDEX(arrivals, event->itrace_start.pid, event->itrace_start.tid);
	case PERF_RECORD_SWITCH_CPU_WIDE:
		if (event->header.misc & PERF_RECORD_MISC_SWITCH_OUT)
			return 0;
		return ADD_INDEX(arrivals, record->pid, record->tid);
	default:
		return 0;
	}
}

int cs_tasks__init(struct cs_tasks *tasks, const struct cs_sideband *sideband)
{
	int err = 0;

	tasks->by_tid = hashmap__new(hash_task, same_task, NULL);
	if (IS_ERR(tasks->by_tid)) {
		tasks->by_tid = NULL;
		return -ENOMEM;
	}

	for (size_t i = 0; !err && i < sideband->records.nr; i++)
		err = index_record(tasks, &sideband->records.items[i], i);
	return err;
}

void cs_tasks__clear_spaces(struct cs_tasks *tasks)
{
	struct hashmap_entry *entry;
	size_t bucket;

	hashmap__for_each_entry(tasks->by_tid, entry, bucket) {
		struct cs_task *task = entry->pvalue;

		if (task->space && task->space->nr_mappings)
			cs_space__clear(task->space);
		if (task->epoch)
			task->epoch = ++tasks->last_epoch;
	}
}

void cs_tasks__exit(struct cs_tasks *tasks)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (!tasks->by_tid)
		return;

	cs_tasks__clear_spaces(tasks);
	hashmap__for_each_entry(tasks->by_tid, entry, bucket) {
		struct cs_task *task = entry->pvalue;

		free(task->changes.list.items);
		free(task->arrivals.list.items);
		free(task->maps.list.items);
		free(task->samples.list.items);
		free(task->struck[0]);
		free(task->struck[1]);
		free(task->functions);
		free(task->space);
		free(task);
	}
	hashmap__free(tasks->by_tid);
	tasks->by_tid = NULL;
}

const u32 *cs_indexes__from(const struct cs_indexes *indexes, size_t position)
{
	size_t low = 0, high = indexes->list.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (indexes->list.items[middle] < position)
			low = middle + 1;
		else
			high = middle;
	}
	return low ? indexes->list.items + low : indexes->list.items;
}
