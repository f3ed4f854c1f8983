/* SPDX-License-Identifier: GPL-2.0 */
/* Where a trace unit was switched on again within one input. */
#ifndef __CS_ETM_DECODER_RESTARTS_H
#define __CS_ETM_DECODER_RESTARTS_H

#include "config.h"
#include "frames.h"
#include <sys/types.h>

/*
 * A restart looks just like a periodic sync that comes while tracing is filtered out, so the caller
 * must know how many there were: @count, or fewer if the input's start is lost.
 *
 * Writes the offset of each, among the source's bytes, to @offsets. Returns how many; 0 if they
 * cannot be told apart; or -ENOMEM.
 */
ssize_t cs_restarts__find(const struct cs_config *config, const struct cs_input *input,
			  bool start_is_lost, u64 *offsets, size_t count);

#endif /* __CS_ETM_DECODER_RESTARTS_H */
