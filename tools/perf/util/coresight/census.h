/* SPDX-License-Identifier: GPL-2.0 */
/* How much ran, and when, on each CPU, in each thread and in each image. */
#ifndef __CORESIGHT_CENSUS_H
#define __CORESIGHT_CENSUS_H

#include "util/cs-etm/observer.h"

struct amount {
	u64 insns;
	/* To the nearest timestamp; 0 if the trace has none of the kernel's clock. */
	u64 first, last;
};

struct census_unit {
	struct amount amount;
	/* Its own bytes, without frames. */
	u64 bytes;
	/* What its CPU has drained from its sink. */
	u64 drained_bytes, nr_drains;
	bool is_raw;
};

/* A thread under one name. */
struct census_thread {
	struct amount amount;
	pid_t vm, pid, tid;
	char *comm;
	u64 epoch;
};

struct census {
	/* The user sets its end(), in which all of this is valid. */
	struct cs_observer observer;
	/* One for each of the metadata's units, and as many as there are of the first images. */
	struct census_unit *units;

	CS_ARRAY(struct amount) images;
	CS_ARRAY(struct census_thread *) threads;
};

void census__init(struct census *census);
void census__exit(struct census *census);

void amount__add(struct amount *sum, const struct amount *more);

#endif /* __CORESIGHT_CENSUS_H */
