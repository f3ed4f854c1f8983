/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Placing trace among the sideband records where no timestamp does, by the order of what both show.
 * Each function moves a place on to the earliest position that its evidence allows.
 */
#ifndef __CS_ETM_ORDER_H
#define __CS_ETM_ORDER_H

#include "decoder/decoder.h"
#include "tasks.h"

/* Where a CPU's trace is known to be. */
struct cs_place {
	const struct cs_sideband *sideband;
	const struct cs_tasks *tasks;
	int cpu;
	size_t position, latest;
	/* The same thread ran before the gap, and no timestamp orders this CPU among others. */
	bool may_have_moved;
	/* Set if a record has been passed that may have come at an earlier point. */
	bool in_doubt;
};

/* @task runs, so it has been born or named. */
void cs_order__exists(struct cs_place *place, const struct cs_task *task);

/* @task has taken over the CPU. */
void cs_order__arrives(struct cs_place *place, const struct cs_task *task);

/*
 * @task is back in user space at @addr, which is 0 if not known. @decoder is at that point of the
 * trace. Returns 0 or a negative errno.
 */
int cs_order__returns(struct cs_place *place, struct cs_task *task, u64 addr,
		      struct cs_decoder *decoder);

/* @task has taken an exception at @addr, in which its next sample may have been taken. */
void cs_order__struck(struct cs_place *place, const struct cs_task *task, u64 addr, u8 cpumode);

/* @task, of process @pid, runs code at @addr that the delivered records do not account for. */
void cs_order__maps(struct cs_place *place, const struct cs_task *task, pid_t pid, u64 addr);

#endif /* __CS_ETM_ORDER_H */
