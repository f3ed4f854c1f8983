// SPDX-License-Identifier: GPL-2.0
#include "feeder.h"
#include <linux/kernel.h>
#include <stdlib.h>

struct cs_feeder {
	struct cs_queue queue;
	struct cs_parser *parser;
	/* Counts of batches, as the user knows them. The last one taken is still in use. */
	size_t made, taken;
	struct cs_batch ring[CS_QUEUE_SIZE];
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

static bool make_batch(struct cs_queue *queue, size_t number)
{
	struct cs_feeder *feeder = container_of(queue, struct cs_feeder, queue);
	struct cs_batch *batch = &feeder->ring[number % CS_QUEUE_SIZE];

	cs_batch__parse(batch, feeder->parser);
	return !cs_batch__is_last(batch) || next_input(feeder->parser);
}

static void fill_ring(struct cs_feeder *feeder)
{
	cs_queue__allow(&feeder->queue, feeder->taken + CS_QUEUE_SIZE - 1);
}

struct cs_feeder *cs_feeder__new(struct cs_pool *pool, struct cs_parser *parser)
{
	struct cs_feeder *feeder = cs_pool__has_room(pool) ? malloc(sizeof(*feeder)) : NULL;

	if (!feeder)
		return NULL;

	feeder->parser = parser;
	feeder->made = feeder->taken = 0;
	cs_pool__add(pool, &feeder->queue, make_batch);
	return feeder;
}

void cs_feeder__delete(struct cs_feeder *feeder)
{
	cs_queue__remove(&feeder->queue);
	free(feeder);
}

struct cs_batch *cs_feeder__take(struct cs_feeder *feeder)
{
	if (!(feeder->taken % CS_QUEUE_STRIDE))
		fill_ring(feeder);
	if (feeder->made == feeder->taken)
		feeder->made = cs_queue__wait(&feeder->queue, feeder->taken + 1);
	return &feeder->ring[feeder->taken++ % CS_QUEUE_SIZE];
}

const struct cs_batch *cs_feeder__peek(struct cs_feeder *feeder, size_t n)
{
	size_t needed = feeder->taken + n + 1;

	if (n >= CS_QUEUE_SIZE - 1)
		return NULL;

	if (feeder->made < needed) {
		fill_ring(feeder);
		feeder->made = cs_queue__wait(&feeder->queue, needed);
	}
	return &feeder->ring[(needed - 1) % CS_QUEUE_SIZE];
}
