// SPDX-License-Identifier: GPL-2.0
#include "engines.h"

struct cs_decoder *cs_decoder__new(const struct cs_config *config, enum cs_engine engine,
				   struct cs_code *code)
{
	return engine == CS_ENGINE_OPENCSD ? cs_opencsd__new(config, code) :
					     cs_native__new(config, code);
}
