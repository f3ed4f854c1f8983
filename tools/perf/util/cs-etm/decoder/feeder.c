// SPDX-License-Identifier: GPL-2.0
#include "feeder.h"
#include "helper.h"
#include <stdlib.h>

#define RING_SIZE 64
/* To wake a thread costs as much as a batch does, so each side waits for this many. */
#define STRIDE (RING_SIZE / 4)

struct cs_feeder {
	struct cs_parser *parser;
	struct cs_helper *helper;
	/* Counts of batches, as the user knows them. The last one taken is still in use. */
	size_t made, taken;
	struct cs_batch ring[RING_SIZE];
};

/* Returns false if there is no more to parse. */
static bool next_input(struct cs_parser *parser)
{
	struct cs_config config = parser->config;

	if (!parser->input.next)
		return false;

	cs_parser__init(parser, &config, parser->input.next);
	return true;
}

static bool make_batch(void *data, size_t number)
{
	struct cs_feeder *feeder = data;
	struct cs_batch *batch = &feeder->ring[number % RING_SIZE];

	cs_batch__parse(batch, feeder->parser);
	return !cs_batch__is_last(batch) || next_input(feeder->parser);
}

static void fill_ring(struct cs_feeder *feeder)
{
	cs_helper__allow(feeder->helper, feeder->taken + RING_SIZE - 1);
}

struct cs_feeder *cs_feeder__new(struct cs_parser *parser)
{
	struct cs_feeder *feeder = malloc(sizeof(*feeder));

	if (!feeder)
		return NULL;

	feeder->parser = parser;
	feeder->made = feeder->taken = 0;
	feeder->helper = cs_helper__new(make_batch, feeder);
	if (!feeder->helper) {
		free(feeder);
		return NULL;
	}
	return feeder;
}

void cs_feeder__delete(struct cs_feeder *feeder)
{
	cs_helper__delete(feeder->helper);
	free(feeder);
}

struct cs_batch *cs_feeder__take(struct cs_feeder *feeder)
{
	if (!(feeder->taken % STRIDE))
		fill_ring(feeder);
	if (feeder->made == feeder->taken)
		feeder->made = cs_helper__wait(feeder->helper, feeder->taken + 1,
					       feeder->taken + STRIDE);
	return &feeder->ring[feeder->taken++ % RING_SIZE];
}

const struct cs_batch *cs_feeder__peek(struct cs_feeder *feeder, size_t n)
{
	size_t needed = feeder->taken + n + 1;

	if (n >= RING_SIZE - 1)
		return NULL;

	if (feeder->made < needed) {
		fill_ring(feeder);
		feeder->made = cs_helper__wait(feeder->helper, needed, needed);
	}
	return &feeder->ring[(needed - 1) % RING_SIZE];
}
