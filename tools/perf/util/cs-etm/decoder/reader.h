/* SPDX-License-Identifier: GPL-2.0 */
/* The elements of an input, a batch at a time, and what lies ahead of the present one. */
#ifndef __CS_ETM_DECODER_READER_H
#define __CS_ETM_DECODER_READER_H

#include "decoder.h"
#include "parser.h"

#define CS_READER_BATCH 1024

struct cs_reader {
	/* The present element and the end of its batch. The user moves @next. */
	struct cs_element *next, *end;
	/* Private. */
	u64 batch_index;
	struct cs_search {
		struct cs_sighting sighting;
		/* Among all of the input's elements: the landmark, and the last gap before it. */
		u64 index, gap_index;
		bool done;
	} searches[CS_NR_LANDMARKS];
	struct cs_parser parser;
	struct cs_element batch[CS_READER_BATCH];
};

void cs_reader__start(struct cs_reader *reader, const struct cs_config *config,
		      const struct cs_input *input);

/* Get the next batch, once @next has reached @end. */
void cs_reader__refill(struct cs_reader *reader);

/* As cs_decoder__look_ahead(), from the present element on. */
int cs_reader__look_ahead(struct cs_reader *reader, enum cs_landmark landmark,
			  struct cs_sighting *sighting);

#endif /* __CS_ETM_DECODER_READER_H */
