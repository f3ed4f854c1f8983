/* SPDX-License-Identifier: GPL-2.0 */
/* Who is running on a CPU. */
#ifndef __CS_ETM_RUNNER_H
#define __CS_ETM_RUNNER_H

#include "tasks.h"
#include <linux/perf_event.h>

struct thread;

struct cs_runner {
	int cpu;
	pid_t pid, tid;
	/* CS_HOST, unless the thread is a guest's own, on its CPU @vcpu. */
	pid_t vm;
	int vcpu;
	pid_t host_tid;
	struct cs_task *task, *leader;
	/* A counted reference. */
	struct thread *thread;
	/* The exception level, or CS_EL_UNKNOWN. */
	u8 el;
	bool guest;
	/* The lowest address that can be the kernel's. */
	u64 kernel_floor;
	/* How much deeper the call stacks of all threads may get. */
	size_t *spare_frames;
};

static inline bool cs_runner__in_user_space(const struct cs_runner *runner, u64 addr)
{
	return !runner->el || addr < runner->kernel_floor;
}

/* Is it a guest's code, on a thread of the host's? */
static inline bool cs_runner__is_lent(const struct cs_runner *runner)
{
	return runner->guest && runner->vm == CS_HOST;
}

static inline bool cs_runner__same_thread(const struct cs_runner *a, const struct cs_runner *b)
{
	return a->tid == b->tid && a->vm == b->vm;
}

static inline u8 cs_runner__cpumode(const struct cs_runner *runner, u64 addr)
{
	if (cs_runner__in_user_space(runner, addr))
		return runner->guest ? PERF_RECORD_MISC_GUEST_USER : PERF_RECORD_MISC_USER;
	return runner->guest ? PERF_RECORD_MISC_GUEST_KERNEL : PERF_RECORD_MISC_KERNEL;
}

#endif /* __CS_ETM_RUNNER_H */
