/* SPDX-License-Identifier: GPL-2.0 */
/* The elements of an input, a batch at a time, and what lies ahead of the present one. */
#ifndef __CS_ETM_DECODER_READER_H
#define __CS_ETM_DECODER_READER_H

#include "decoder.h"
#include "feeder.h"
#include "shortcut.h"

struct cs_reader {
	/* The present element and the end of its batch. The user moves @next. */
	struct cs_element *next, *end;
	struct cs_batch *batch;
	/* Private. */
	struct cs_feeder *feeder;
	struct cs_pool *pool;
	const struct cs_input *next_input;
	/* Of the present input, and of all before it. */
	u64 input_size, bytes_before;
	u64 batch_index;
	struct cs_search {
		struct cs_sighting sighting;
		/* Among all of the input's elements: the landmark, and the last gap before it. */
		u64 index, gap_index;
		bool done;
	} searches[CS_NR_LANDMARKS];
	/* If @next is in @unfolded: where the batch goes on. */
	struct cs_element *after_shortcut;
	struct cs_element unfolded[2 * CS_SHORTCUT_PAIRS];
	struct cs_parser parser;
	struct cs_batch own_batch;
};

/* @reader is zeroed or has been used. @pool, which may be NULL, parses long inputs. */
void cs_reader__start(struct cs_reader *reader, const struct cs_config *config,
		      const struct cs_input *input, struct cs_pool *pool);
void cs_reader__stop(struct cs_reader *reader);

/* Get more elements, once @next has reached @end. */
void cs_reader__refill(struct cs_reader *reader);

/* Go on with the elements that the present one, a shortcut, stands for. */
void cs_reader__unfold(struct cs_reader *reader);

/* As cs_decoder__look_ahead(), from the present element on. */
int cs_reader__look_ahead(struct cs_reader *reader, enum cs_landmark landmark,
			  struct cs_sighting *sighting);

#endif /* __CS_ETM_DECODER_READER_H */
