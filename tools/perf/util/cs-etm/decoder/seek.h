/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a time in ETMv4 or ETE trace without reading what comes before it. */
#ifndef __CS_ETM_DECODER_SEEK_H
#define __CS_ETM_DECODER_SEEK_H

#include "config.h"
#include "frames.h"

/*
 * Move @input on to shortly before the last sync whose first timestamp @is_early, if there is one.
 * Returns 0 or -ENOMEM.
 */
int cs_seek__time(const struct cs_config *config, struct cs_input *input,
		  bool (*is_early)(u64 timestamp, void *data), void *data);

#endif /* __CS_ETM_DECODER_SEEK_H */
