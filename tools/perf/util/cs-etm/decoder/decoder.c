// SPDX-License-Identifier: GPL-2.0
#include "engines.h"

struct cs_decoder *cs_decoder__new(const struct cs_config *config, enum cs_engine engine,
				   struct cs_code *code)
{
	if (engine == CS_ENGINE_OPENCSD || cs_config__traces_barriers(config))
		return cs_opencsd__new(config, code);
	return cs_native__new(config, code);
}
