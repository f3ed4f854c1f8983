// SPDX-License-Identifier: GPL-2.0
#include "restarts.h"
#include "decoder.h"
#include "parser.h"
#include <errno.h>
#include <linux/kernel.h>
#include <stdlib.h>

/* One that comes much sooner than the driver asks for is not periodic. */
static bool is_early(const struct cs_config *config, u64 bytes_since_sync)
{
	return bytes_since_sync < (cs_config__is_v7(config) ? 1024 : 4096) - 96;
}

/* Stops at one more than @count. */
static size_t find_candidates(struct cs_parser *parser, bool only_early, u64 *offsets, size_t count)
{
	struct cs_element batch[256];
	bool candidate = false;
	size_t found = 0;
	u64 sync = 0;

	for (;;) {
		const struct cs_element *end = batch +
					       cs_parser__parse(parser, batch, ARRAY_SIZE(batch));

		for (const struct cs_element *element = batch; element < end; element++) {
			bool stops = element->type == CS_ELEMENT_SYNC ||
				     element->type == CS_ELEMENT_END ||
				     (element->type == CS_ELEMENT_GAP &&
				      element->info == CS_GAP_OFF);

			if (candidate && stops && found++ < count)
				offsets[found - 1] = sync;
			if (element->type == CS_ELEMENT_END || found > count)
				return found;

			if (element->type == CS_ELEMENT_SYNC) {
				candidate = !only_early ||
					    is_early(&parser->config, element->value - sync);
				sync = element->value;
			} else if (stops || element->type == CS_ELEMENT_EXCEPTION ||
				   (element->type == CS_ELEMENT_FLOW &&
				    cs_atoms__count(element->atoms))) {
				candidate = false;
			}
		}
	}
}

ssize_t cs_restarts__find(const struct cs_config *config, const struct cs_input *input,
			  bool start_is_lost, u64 *offsets, size_t count)
{
	struct cs_parser *parser = malloc(sizeof(*parser));
	size_t found;

	if (!parser)
		return -ENOMEM;

	cs_parser__init(parser, config, input);
	found = find_candidates(parser, /*only_early=*/false, offsets, count);
	if (found > count && !start_is_lost) {
		cs_parser__init(parser, config, input);
		found = find_candidates(parser, /*only_early=*/true, offsets, count);
	}
	free(parser);
	return (start_is_lost ? found < count : found == count) ? found : 0;
}
