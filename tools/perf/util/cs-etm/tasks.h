/* SPDX-License-Identifier: GPL-2.0 */
/* What we keep for each thread ID: its records in the sideband, and where its trace has got to. */
#ifndef __CS_ETM_TASKS_H
#define __CS_ETM_TASKS_H

#include "sideband.h"
#include <linux/kernel.h>

struct cs_flow;
struct cs_function;
struct cs_moment;
struct cs_space;
struct hashmap;

/* Indexes of sideband records, in order. */
struct cs_indexes {
	CS_ARRAY(u32) list;
};

/* arm64's numbers of system calls. */
#define NR_EXIT		     93
#define NR_EXIT_GROUP	     94
#define NR_SCHED_SETAFFINITY 122
#define NR_RT_SIGRETURN	     139
#define NR_PRCTL	     167
#define NR_EXECVE	     221
#define NR_MMAP		     222
#define NR_EXECVEAT	     281

/* An exception that a thread has taken and not yet returned from. */
struct cs_entry {
	/* The preferred return address. */
	u64 addr;
	bool is_syscall, is_fault;
	/* order.c has drawn its conclusions from the return. */
	bool is_placed;
	/* The sideband shows that the thread has been born or become another program in it. */
	bool is_reborn;
	/* Its handler was traced, and has a frame on the thread stack. */
	bool on_stack;
	/* The system call's number, or -1 if the code before it does not show one. */
	int number;
};

#define CS_MAX_NESTING 8
#define CS_MAX_SIGNALS 8

struct cs_task {
	pid_t vm, pid, tid;
	/* If not CS_HOST: the guest that this thread of the host's runs, as CPU @vcpu. */
	pid_t guest_vm;
	int vcpu;
	/* For a virtual CPU: the exception that has just taken it out of a guest's user space. */
	struct cs_entry guest_left;
	/* The FORK, COMM and MMAP records of this thread. */
	struct cs_indexes changes;
	/* The records that show it start to run on a CPU. */
	struct cs_indexes arrivals;
	/* Its samples of other events. */
	struct cs_indexes samples;
	/* For a leader: the whole process's MMAP records, and its address space once it has run. */
	struct cs_indexes maps;
	struct cs_space *space;
	/* For a leader that has run: as perf_sample.epoch. */
	u64 epoch;
	/*
	 * For calls.c: the frames that its stack has been granted, beyond those that any may have.
	 */
	size_t more_frames;
	/* For a leader, and calls.c: where some addresses are. */
	struct cs_function *functions;

	/* For order.c: the first visible one of @changes from @visible_from on, and calls since. */
	const u32 *visible_from, *visible_maps;
	size_t visible;
	unsigned int suspect_calls;

	/* How it last left user space, if it has not returned. */
	struct cs_entry left;
	bool has_left;
	/* Any of its trace has been decoded since the thread ID was last given out. */
	bool has_run;
	/* Exceptions taken in the kernel, oldest first. */
	struct cs_entry nesting[CS_MAX_NESTING];
	unsigned int depth;
	/* Where signal handlers have interrupted it, oldest first. */
	struct cs_entry signals[CS_MAX_SIGNALS];
	unsigned int nr_signals;
	/* Instructions since its last instruction sample, in a per-thread recording. */
	u64 phase;
	/* For observer.c: whether the user has left the thread out, as of that epoch. */
	u64 filtered_in;
	bool is_filtered;
	/* The observer's own. */
	void *note;
	/* The CPU that it last ran on. */
	struct cs_flow *flow;
	/* For attach.c: at its last exception in user space, and its last in the kernel. */
	struct cs_moment *struck[2];
};

struct cs_tasks {
	struct hashmap *by_tid;
	u64 last_epoch;
};

/* Index a closed @sideband. Returns 0 or -ENOMEM. */
int cs_tasks__init(struct cs_tasks *tasks, const struct cs_sideband *sideband);
void cs_tasks__exit(struct cs_tasks *tasks);

/* NULL if there is none. */
struct cs_task *cs_tasks__find(const struct cs_tasks *tasks, pid_t vm, pid_t tid);
/* NULL if out of memory. */
struct cs_task *cs_tasks__findnew(struct cs_tasks *tasks, pid_t vm, pid_t tid);

/* Empty every process's address space, and begin a new epoch for each. */
void cs_tasks__clear_spaces(struct cs_tasks *tasks);

/* The first of @indexes that is at or after @position; its list's end if there is none. */
const u32 *cs_indexes__from(const struct cs_indexes *indexes, size_t position);

static inline bool cs_indexes__holds(const struct cs_indexes *indexes, const u32 *index)
{
	return index && index < indexes->list.items + indexes->list.nr;
}

/* Has @task yet to return from an exception at @addr? */
static inline bool cs_task__is_handling(const struct cs_task *task, u64 addr)
{
	return (task->has_left && task->left.addr == addr) ||
	       (task->depth && task->nesting[task->depth - 1].addr == addr);
}

/*
 * Is returning to @addr going on from @entry: to it, past an emulated instruction, or to restart?
 */
static inline bool cs_entry__resumes_at(const struct cs_entry *entry, u64 addr)
{
	return addr == entry->addr || (entry->is_fault && addr - entry->addr <= 4) ||
	       (entry->is_syscall && entry->addr - addr <= 4);
}

#endif /* __CS_ETM_TASKS_H */
