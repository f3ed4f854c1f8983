/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Placing trace among the sideband records where no timestamp does, by the order of what both show.
 * Each function returns the earliest position that its evidence allows, and never one before
 * @place->position.
 */
#ifndef __CS_ETM_ORDER_H
#define __CS_ETM_ORDER_H

#include "decoder/decoder.h"
#include "tasks.h"

/* Where a CPU's trace is known to be. */
struct cs_place {
	const struct cs_sideband *sideband;
	int cpu;
	size_t position, latest;
};

/* @task runs, so it has been born or named. */
size_t cs_order__exists(const struct cs_place *place, const struct cs_task *task);

/* @task has taken over the CPU. */
size_t cs_order__arrives(const struct cs_place *place, const struct cs_task *task);

/*
 * @task is back in user space at @addr, which is 0 if not known. @decoder is at that point of the
 * trace. Returns a negative errno on failure.
 */
ssize_t cs_order__returns(const struct cs_place *place, const struct cs_task *task, u64 addr,
			  struct cs_decoder *decoder);

/* Thread @tid of @leader's process runs code at @addr, where the delivered records map nothing. */
size_t cs_order__maps(const struct cs_place *place, const struct cs_task *leader, pid_t tid,
		      u64 addr);

#endif /* __CS_ETM_ORDER_H */
