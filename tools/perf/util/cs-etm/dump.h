/* SPDX-License-Identifier: GPL-2.0 */
/* The packets of a fragment as OpenCSD prints them, for -D. */
#ifndef __CS_ETM_DUMP_H
#define __CS_ETM_DUMP_H

#include "fragments.h"
#include "metadata.h"

/* Returns 0 or a negative errno. Bad packets are printed, and are no error. */
int cs_dump__fragment(const struct cs_metadata *metadata, const struct cs_fragment *fragment);

#endif /* __CS_ETM_DUMP_H */
