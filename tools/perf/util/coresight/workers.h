/* SPDX-License-Identifier: GPL-2.0 */
/* Profiles of several recordings at once. perf's state is global, so each gets a process. */
#ifndef __CORESIGHT_WORKERS_H
#define __CORESIGHT_WORKERS_H

#include "profile-set.h"

struct input;

typedef int (*workers_fn)(struct profile_set *set, const struct input *input, const char *path);

/*
 * As if @add had been called for each of the input's paths, but with up to @nr_jobs side by side.
 */
int workers__run(struct profile_set *set, const struct input *input, workers_fn add,
		 size_t nr_jobs);

#endif /* __CORESIGHT_WORKERS_H */
