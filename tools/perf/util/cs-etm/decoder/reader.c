// SPDX-License-Identifier: GPL-2.0
#include "reader.h"
#include "exception.h"
#include <errno.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <stdlib.h>

void cs_reader__start(struct cs_reader *reader, const struct cs_config *config,
		      const struct cs_input *input)
{
	reader->next = reader->end = reader->batch;
	reader->batch_index = 0;
	memset(reader->searches, 0, sizeof(reader->searches));
	cs_parser__init(&reader->parser, config, input);
}

void cs_reader__refill(struct cs_reader *reader)
{
	reader->batch_index += reader->end - reader->batch;
	reader->next = reader->batch;
	reader->end = reader->batch +
		      cs_parser__parse(&reader->parser, reader->batch, CS_READER_BATCH);
}

static bool is_landmark(const struct cs_element *element, enum cs_landmark landmark)
{
	if (landmark == CS_LANDMARK_TIMESTAMP)
		return element->type == CS_ELEMENT_TIMESTAMP;
	return element->type == CS_ELEMENT_EXCEPTION &&
	       cs_exception__from_etmv4(element->info) == CS_EXCEPTION_CALL;
}

static void search_in(struct cs_search *search, enum cs_landmark landmark,
		      const struct cs_element *element, const struct cs_element *end)
{
	for (; element < end; element++, search->index++) {
		if (element->type == CS_ELEMENT_FLOW)
			continue;
		if (element->type == CS_ELEMENT_GAP)
			search->gap_index = search->index;
		if (element->type == CS_ELEMENT_END || is_landmark(element, landmark)) {
			search->sighting.found = element->type != CS_ELEMENT_END;
			search->sighting.timestamp = element->value;
			search->done = true;
			return;
		}
	}
}

static int search_beyond_batch(const struct cs_reader *reader, struct cs_search *search,
			       enum cs_landmark landmark)
{
	struct cs_parser *scout = memdup(&reader->parser, sizeof(*scout));
	struct cs_element elements[64];

	if (!scout)
		return -ENOMEM;

	while (!search->done) {
		size_t count = cs_parser__parse(scout, elements, ARRAY_SIZE(elements));

		search_in(search, landmark, elements, elements + count);
	}
	free(scout);
	return 0;
}

int cs_reader__look_ahead(struct cs_reader *reader, enum cs_landmark landmark,
			  struct cs_sighting *sighting)
{
	struct cs_search *search = &reader->searches[landmark];
	u64 here = reader->batch_index + (reader->next - reader->batch);

	if (!search->done || search->index < here) {
		*search = (struct cs_search){ .index = here };
		search_in(search, landmark, reader->next, reader->end);
		if (!search->done && search_beyond_batch(reader, search, landmark))
			return -ENOMEM;
	}
	*sighting = search->sighting;
	sighting->beyond_gap = search->gap_index && search->gap_index >= here;
	return 0;
}
