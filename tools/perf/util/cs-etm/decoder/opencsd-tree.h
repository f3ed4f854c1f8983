/* SPDX-License-Identifier: GPL-2.0 */
/* Setting up OpenCSD's decoders from a struct cs_config. */
#ifndef __CS_ETM_DECODER_OPENCSD_TREE_H
#define __CS_ETM_DECODER_OPENCSD_TREE_H

#include "config.h"
#include <opencsd/c_api/opencsd_c_api.h>

/* OpenCSD's name for the protocol. */
const char *cs_opencsd__name(const struct cs_config *config);

/* Add a decoder for @trace_id to @tree, with OCSD_CREATE_FLG_* @flags. Returns 0 or -EINVAL. */
int cs_opencsd__add_decoder(dcd_tree_handle_t tree, const struct cs_config *config, u8 trace_id,
			    int flags);

#endif /* __CS_ETM_DECODER_OPENCSD_TREE_H */
