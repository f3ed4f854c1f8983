// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/cs-etm/chunks.h"
#include "util/data.h"
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <perf/event.h>
#include <sys/mman.h>
#include <unistd.h>

#define NR_UNITS 3

struct recording {
	struct perf_data data;
	struct cs_buffers buffers;
	struct cs_sideband sideband;
};

/* From -1 up. */
static int take_id(struct fuzz_input *input)
{
	return (int)(fuzz_input__take(input, 1) % (NR_UNITS + 2)) - 1;
}

/* Near 0, on either side. */
static u64 take_offset(struct fuzz_input *input)
{
	return (s16)fuzz_input__take(input, 2);
}

static void add_buffer(struct recording *recording, struct fuzz_input *input)
{
	struct perf_record_auxtrace record = {};

	record.cpu = take_id(input);
	record.tid = take_id(input);
	record.offset = take_offset(input);
	record.size = take_offset(input);
	cs_buffers__add(&recording->buffers, &recording->data, &record, fuzz_input__take(input, 2));
}

static void add_record(struct recording *recording, struct fuzz_input *input, u32 type)
{
	struct cs_record record = { .event = zalloc(sizeof(struct perf_record_aux)),
				    .is_copy = true };
	struct perf_record_aux *aux = (void *)record.event;

	record.cpu = take_id(input);
	record.tid = take_id(input);
	aux->header.type = type;
	aux->aux_offset = take_offset(input);
	aux->aux_size = take_offset(input);
	aux->flags = fuzz_input__take(input, 2);
	if (cs_array__add(&recording->sideband.records, record))
		free(record.event);
}

static void deal(const struct recording *recording, const struct cs_fragments *fragments, u8 choice)
{
	struct cs_unit units[NR_UNITS];
	struct cs_metadata metadata = { .units = units,
					.nr_units = NR_UNITS,
					.has_timestamps = choice & 1 };
	struct cs_chunks chunks[NR_UNITS] = {};
	u8 bytes[256];

	for (int i = 0; i < NR_UNITS; i++)
		units[i] = (struct cs_unit){ .cpu = i,
					     .config.protocol = CS_PROTOCOL_ETE,
					     .trace_id = 1 + (choice & 2 ? i : 0),
					     .has_trace_id = choice & 4,
					     .has_sink = choice & 8,
					     .sink = choice & 16 ? i : 0 };
	cs_chunks__deal(chunks, &metadata, fragments, &recording->sideband, choice & 1);

	for (int i = 0; i < NR_UNITS; i++) {
		cs_array__for_each(chunk, &chunks[i].list) {
			assert(chunk->latest <= chunk->drained);
			assert(chunk->drained <= recording->sideband.records.nr);
			while (cs_input__read(&chunk->input, bytes, sizeof(bytes)))
				;
		}
		free(chunks[i].list.items);
	}
}

static void cut(const struct recording *recording, u8 choice)
{
	const struct cs_buffers *buffers = &recording->buffers;
	struct cs_fragments fragments = {};
	u64 held = 0, used = 0;

	cs_array__for_each(buffer, &buffers->list)
		held += buffer->end - buffer->start;
	cs_fragments__init(&fragments, buffers, &recording->sideband);
	cs_array__for_each(fragment, &fragments.list) {
		assert(!fragment->size || fragment->is_copy ||
		       (fragment->data >= buffers->file &&
			fragment->data + fragment->size <= buffers->file + buffers->file_size));
		used += fragment->size;
	}
	assert(used <= held);
	deal(recording, &fragments, choice);
	cs_fragments__exit(&fragments);
}

/* Some records, and then the file that they refer to. */
void fuzz_fragments(struct fuzz_input input)
{
	struct recording recording = { .data.file.fd = memfd_create("trace", 0) };
	u8 choice = fuzz_input__take(&input, 1);

	for (u8 kind; (kind = fuzz_input__take(&input, 1) % 4);) {
		if (kind == 1)
			add_buffer(&recording, &input);
		else
			add_record(&recording, &input,
				   kind == 2 ? PERF_RECORD_AUX : PERF_RECORD_ITRACE_START);
	}

	if (write(recording.data.file.fd, input.data, input.size) >= 0 &&
	    !cs_buffers__map(&recording.buffers, &recording.data))
		cut(&recording, choice);
	cs_sideband__exit(&recording.sideband);
	cs_buffers__exit(&recording.buffers);
	close(recording.data.file.fd);
}
