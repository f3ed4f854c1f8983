/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Runs a parser ahead of its user, on a pool's threads, from one input on to the next. It makes the
 * same batches as the user would.
 */
#ifndef __CS_ETM_DECODER_FEEDER_H
#define __CS_ETM_DECODER_FEEDER_H

#include "parser.h"
#include "pool.h"

#define CS_BATCH_SIZE 1024

struct cs_batch {
	size_t nr;
	/* Bytes of the input that the parser had yet to read after it. */
	size_t unread;
	struct cs_element elements[CS_BATCH_SIZE];
};

static inline void cs_batch__parse(struct cs_batch *batch, struct cs_parser *parser)
{
	batch->nr = cs_parser__parse(parser, batch->elements,
				     parser->config.log_packet ? 1 : CS_BATCH_SIZE);
	batch->unread = parser->input.size;
}

static inline bool cs_batch__is_last(const struct cs_batch *batch)
{
	return batch->elements[batch->nr - 1].type == CS_ELEMENT_END;
}

struct cs_feeder;

/* @parser is the feeder's until it is deleted. NULL if @pool has no room. */
struct cs_feeder *cs_feeder__new(struct cs_pool *pool, struct cs_parser *parser);
void cs_feeder__delete(struct cs_feeder *feeder);

/*
 * The next batch, which is the caller's until the next call. None may be asked for after the last
 * input's last.
 */
struct cs_batch *cs_feeder__take(struct cs_feeder *feeder);

/*
 * The batch @n after the next one. NULL if that is the first that the feeder has no room for: the
 * parser is then at its start, and stays there until a batch is taken.
 */
const struct cs_batch *cs_feeder__peek(struct cs_feeder *feeder, size_t n);

#endif /* __CS_ETM_DECODER_FEEDER_H */
