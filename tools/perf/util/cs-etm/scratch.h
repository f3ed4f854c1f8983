/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __CS_ETM_SCRATCH_H
#define __CS_ETM_SCRATCH_H

#include <limits.h>
#include <linux/kernel.h>
#include <stdlib.h>

/* Make @path a template for mkstemp() or mkdtemp(), and return it. */
static inline char *cs_scratch__template(char path[PATH_MAX])
{
	scnprintf(path, PATH_MAX, "%s/perf-coresight.XXXXXX", getenv("TMPDIR") ?: "/tmp");
	return path;
}

#endif /* __CS_ETM_SCRATCH_H */
