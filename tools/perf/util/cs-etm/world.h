/* SPDX-License-Identifier: GPL-2.0 */
/* The traced system as of the sideband records delivered so far: its threads and their code. */
#ifndef __CS_ETM_WORLD_H
#define __CS_ETM_WORLD_H

#include "images.h"
#include "runner.h"
#include "tally.h"

struct cs_world {
	struct cs_sideband *sideband;
	struct cs_tasks tasks;
	struct cs_images images;
	/* If the user sets it, a new thread that names itself has that name from its birth. */
	bool names_early;
	/* The lowest address that can be the kernel's. */
	u64 kernel_floor;
	/* Private. */
	struct cs_tally *tally;
	size_t spare_frames, nr_unknown_threads;
	bool kernel_changed;
	int (*fault)(void *data, u64 addr, bool can_wait);
	void *fault_data;
};

/*
 * The world before any record of a closed @sideband. @fault is called as a space's is, with @data.
 * @tally is flushed before what it has counted changes. Every function that returns an int gives 0
 * or a negative errno.
 */
int cs_world__init(struct cs_world *world, struct cs_sideband *sideband, struct cs_tally *tally,
		   int (*fault)(void *data, u64 addr, bool can_wait), void *data);
void cs_world__exit(struct cs_world *world);

/* Deliver the records before @position. */
int cs_world__advance(struct cs_world *world, size_t position);

/*
 * Each CPU has an idle task of its own. Beyond a limit, threads that no record tells of share that
 * of thread -1. NULL if out of memory.
 */
struct cs_task *cs_world__task(struct cs_world *world, pid_t vm, pid_t tid, int cpu);

/* Complete @runner from its @cpu, @vm, @tid, @task, @el and @guest, and give its address space. */
int cs_world__identify(struct cs_world *world, struct cs_runner *runner, struct cs_space **space);

/* As cs_images__map(), for what @runner sees. */
int cs_world__map(struct cs_world *world, const struct cs_runner *runner, struct cs_space *space,
		  u64 addr);

#endif /* __CS_ETM_WORLD_H */
