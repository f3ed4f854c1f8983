// SPDX-License-Identifier: GPL-2.0
#include "seek.h"
#include "parser.h"
#include <errno.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <stdlib.h>

/* Twice what the driver asks for between syncs. */
#define NEAR_ENOUGH SZ_8K

/* The first timestamp after a sync; 0 if there is none. */
static u64 first_timestamp(struct cs_parser *parser)
{
	struct cs_element element;

	do {
		cs_parser__parse(parser, &element, 1);
	} while (element.type != CS_ELEMENT_TIMESTAMP && element.type != CS_ELEMENT_END);
	return element.value;
}

int cs_seek__time(const struct cs_config *config, struct cs_input *input,
		  bool (*is_early)(u64 timestamp, void *data), void *data)
{
	size_t doubt = input->limited || cs_config__is_v7(config) ? 0 : input->size;
	struct cs_parser *parser = doubt > NEAR_ENOUGH ? malloc(sizeof(*parser)) : NULL;

	if (doubt > NEAR_ENOUGH && !parser)
		return -ENOMEM;

	while (doubt > NEAR_ENOUGH) {
		size_t half = round_down(doubt / 2, CS_FRAME_SIZE);
		struct cs_input middle = *input, probe;
		u64 timestamp;

		cs_input__advance(&middle, half);
		probe = middle;
		probe.size = doubt - half;
		cs_parser__init(parser, config, &probe);
		timestamp = first_timestamp(parser);
		if (timestamp && is_early(timestamp, data)) {
			*input = middle;
			doubt -= half;
		} else {
			doubt = half;
		}
	}
	free(parser);
	return 0;
}
