// SPDX-License-Identifier: GPL-2.0
#include "reader.h"
#include "exception.h"
#include <errno.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <stdlib.h>
#include <string.h>

/* Less is parsed before a thread would have started. */
#define MIN_FED_SIZE SZ_128K

static u64 size_of(const struct cs_input *input)
{
	return input->limited ? min_t(u64, input->limit, input->size) : input->size;
}

void cs_reader__stop(struct cs_reader *reader)
{
	if (!reader->feeder)
		return;

	cs_feeder__delete(reader->feeder);
	reader->feeder = NULL;
}

static bool has_run_on_to(const struct cs_reader *reader, const struct cs_input *input)
{
	return reader->feeder && reader->batch->nr && cs_batch__is_last(reader->batch) &&
	       input->data == reader->next_input->data && input->next == reader->next_input->next;
}

void cs_reader__start(struct cs_reader *reader, const struct cs_config *config,
		      const struct cs_input *input, struct cs_pool *pool)
{
	if (!has_run_on_to(reader, input)) {
		cs_reader__stop(reader);
		cs_parser__init(&reader->parser, config, input);
	}
	reader->next_input = input->next;
	reader->bytes_before += reader->input_size;
	reader->input_size = size_of(input);
	reader->pool = pool;
	reader->batch = &reader->own_batch;
	reader->own_batch.nr = 0;
	reader->own_batch.unread = input->size;
	reader->next = reader->end = reader->own_batch.elements;
	reader->after_shortcut = NULL;
	reader->batch_index = 0;
	memset(reader->searches, 0, sizeof(reader->searches));
}

static bool is_worth_feeding(const struct cs_reader *reader)
{
	const struct cs_input *input = &reader->parser.input;

	/* The first batch may be all that is wanted, to tell when the input's turn is. */
	return (reader->batch_index && size_of(input) >= MIN_FED_SIZE) ||
	       (input->next && reader->bytes_before >= MIN_FED_SIZE);
}

static struct cs_element *batch_end(const struct cs_reader *reader)
{
	return reader->batch->elements + reader->batch->nr;
}

void cs_reader__unfold(struct cs_reader *reader)
{
	reader->after_shortcut = reader->next + 2;
	reader->end = cs_shortcut__unfold(reader->next, reader->unfolded);
	reader->next = reader->unfolded;
}

void cs_reader__refill(struct cs_reader *reader)
{
	struct cs_batch *batch = &reader->own_batch;

	if (reader->after_shortcut) {
		reader->next = reader->after_shortcut;
		reader->end = batch_end(reader);
		reader->after_shortcut = NULL;
		if (reader->next < reader->end)
			return;
	}

	reader->batch_index += reader->batch->nr;
	if (!reader->feeder && is_worth_feeding(reader))
		reader->feeder = cs_feeder__new(reader->pool, &reader->parser);

	if (!reader->feeder) {
		cs_batch__parse(batch, &reader->parser);
	} else {
		batch = cs_feeder__take(reader->feeder);
		if (cs_batch__is_last(batch) && !reader->next_input) {
			reader->own_batch = *batch;
			batch = &reader->own_batch;
			cs_reader__stop(reader);
		}
	}
	reader->batch = batch;
	reader->next = batch->elements;
	reader->end = batch_end(reader);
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
		if (element->type == CS_ELEMENT_SHORTCUT && landmark == CS_LANDMARK_TIMESTAMP) {
			search->sighting = (struct cs_sighting){
				.found = true,
				.timestamp = cs_shortcut__timestamp(element, 0),
			};
			search->done = true;
			return;
		}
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

static void log_nothing(u64 offset __maybe_unused, const u8 *bytes __maybe_unused,
			size_t size __maybe_unused)
{
}

static int search_beyond_batch(const struct cs_reader *reader, struct cs_search *search,
			       enum cs_landmark landmark)
{
	const struct cs_batch *batch;
	struct {
		struct cs_parser parser;
		struct cs_batch batch;
	} *scout;

	for (size_t n = 0; reader->feeder && (batch = cs_feeder__peek(reader->feeder, n)); n++) {
		search_in(search, landmark, batch->elements, batch->elements + batch->nr);
		if (search->done)
			return 0;
	}

	scout = malloc(sizeof(*scout));
	if (!scout)
		return -ENOMEM;

	/* It must make the very batches that the reader will, or it would count other elements. */
	scout->parser = reader->parser;
	if (scout->parser.config.log_packet)
		scout->parser.config.log_packet = log_nothing;
	while (!search->done) {
		cs_batch__parse(&scout->batch, &scout->parser);
		search_in(search, landmark, scout->batch.elements,
			  scout->batch.elements + scout->batch.nr);
	}
	free(scout);
	return 0;
}

int cs_reader__look_ahead(struct cs_reader *reader, enum cs_landmark landmark,
			  struct cs_sighting *sighting)
{
	struct cs_search *search = &reader->searches[landmark];
	const struct cs_element *next = reader->after_shortcut ?: reader->next;
	u64 here = reader->batch_index + (next - reader->batch->elements);

	if (reader->after_shortcut) {
		struct cs_search near = {};

		search_in(&near, landmark, reader->next, reader->end);
		*sighting = near.sighting;
		if (near.done)
			return 0;
	}
	if (!search->done || search->index < here) {
		*search = (struct cs_search){ .index = here };
		search_in(search, landmark, next, batch_end(reader));
		if (!search->done && search_beyond_batch(reader, search, landmark))
			return -ENOMEM;
	}
	*sighting = search->sighting;
	sighting->beyond_gap = search->gap_index && search->gap_index >= here;
	return 0;
}
