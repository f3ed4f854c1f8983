/* SPDX-License-Identifier: GPL-2.0 */
/* The two engines behind cs_decoder__new(). Each returns NULL on failure. */
#ifndef __CS_ETM_DECODER_ENGINES_H
#define __CS_ETM_DECODER_ENGINES_H

#include "decoder.h"

struct cs_decoder *cs_native__new(const struct cs_config *config, struct cs_code *code);
struct cs_decoder *cs_opencsd__new(const struct cs_config *config, struct cs_code *code);

static inline bool cs_context__equal(const struct cs_context *a, const struct cs_context *b)
{
	return a->context_id == b->context_id && a->vmid == b->vmid && a->el == b->el &&
	       a->aarch32 == b->aarch32 && a->has_context_id == b->has_context_id &&
	       a->has_vmid == b->has_vmid;
}

#endif /* __CS_ETM_DECODER_ENGINES_H */
