/* SPDX-License-Identifier: GPL-2.0 */
/* Finding a time in ETMv4 or ETE trace without reading what comes before it. */
#ifndef __CS_ETM_DECODER_SEEK_H
#define __CS_ETM_DECODER_SEEK_H

#include "config.h"
#include "element.h"
#include "frames.h"

/* The first element of @type, or else the end, whose other fields are 0. Returns 0 or -ENOMEM. */
int cs_seek__element(const struct cs_config *config, const struct cs_input *input,
		     enum cs_element_type type, struct cs_element *element);

/*
 * Move @input on to shortly before the last sync whose first timestamp @is_early, if there is one.
 * Returns 0 or -ENOMEM.
 */
int cs_seek__time(const struct cs_config *config, struct cs_input *input,
		  bool (*is_early)(u64 timestamp, void *data), void *data);

#endif /* __CS_ETM_DECODER_SEEK_H */
