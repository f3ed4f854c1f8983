/* SPDX-License-Identifier: GPL-2.0 */
/* Every CPU's trace and the sideband, merged into one order. */
#ifndef __CS_ETM_TIMELINE_H
#define __CS_ETM_TIMELINE_H

#include "stream.h"

/*
 * Deliver all samples and errors, and every record of a closed @sideband. It sets up and takes down
 * @stage->world. Returns 0 or a negative errno.
 */
int cs_timeline__play(struct cs_stage *stage, struct cs_sideband *sideband,
		      const struct cs_fragments *fragments);

#endif /* __CS_ETM_TIMELINE_H */
