/* SPDX-License-Identifier: GPL-2.0 */
/* What the maps delivered so far say of @event, an MMAP or MMAP2 record of @task's that is not. */
#ifndef __CS_ETM_REMAP_H
#define __CS_ETM_REMAP_H

#include "decoder/space.h"
#include "tasks.h"

/* And not of something like the vDSO. */
bool cs_remap__is_of_file(const union perf_event *event);

/* Does it put other code where there is some? */
bool cs_remap__replaces(const struct cs_sideband *sideband, const struct cs_task *task,
			const union perf_event *event);

/*
 * Did the mmap() that @task has just left make it? Not if the code that it replaces has not run in
 * @space: then that is still being loaded. Where a dynamic loader maps the libraries, only its
 * calls count.
 */
bool cs_remap__is_made(const struct cs_sideband *sideband, const struct cs_task *task,
		       struct cs_space *space, const union perf_event *event);

#endif /* __CS_ETM_REMAP_H */
