// SPDX-License-Identifier: GPL-2.0
#include "seek.h"
#include "parser.h"
#include <errno.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <stdlib.h>

/* Twice what the driver asks for between syncs. */
#define NEAR_ENOUGH SZ_8K

int cs_seek__element(const struct cs_config *config, const struct cs_input *input,
		     enum cs_element_type type, struct cs_element *element)
{
	struct cs_parser *parser = malloc(sizeof(*parser));

	if (!parser)
		return -ENOMEM;

	cs_parser__init(parser, config, input);
	do {
		cs_parser__parse(parser, element, 1);
	} while (element->type != type && element->type != CS_ELEMENT_END);
	free(parser);
	return 0;
}

int cs_seek__time(const struct cs_config *config, struct cs_input *input,
		  bool (*is_early)(u64 timestamp, void *data), void *data)
{
	size_t doubt = input->limited || cs_config__is_v7(config) ? 0 : input->size;

	while (doubt > NEAR_ENOUGH) {
		size_t half = round_down(doubt / 2, CS_FRAME_SIZE);
		struct cs_input middle = *input, probe;
		struct cs_element first;

		cs_input__advance(&middle, half);
		probe = middle;
		probe.size = doubt - half;
		if (cs_seek__element(config, &probe, CS_ELEMENT_TIMESTAMP, &first))
			return -ENOMEM;
		if (first.value && is_early(first.value, data)) {
			*input = middle;
			doubt -= half;
		} else {
			doubt = half;
		}
	}
	return 0;
}
