// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/cs-etm/decoder/frames.h"
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

/* The room is allocated by itself, so that the sanitizer sees a write beyond it. */
static size_t read_all(struct cs_input input, size_t room, u8 *out)
{
	u8 *piece = malloc(room);
	size_t size = 0;

	for (size_t got; (got = cs_input__read(&input, piece, room)); size += got)
		memcpy(out + size, piece, got);
	free(piece);
	return size;
}

/* However a source's bytes are read, they are the same. */
void fuzz_frames(struct fuzz_input input)
{
	struct cs_input all = { .trace_id = fuzz_input__take(&input, 1) % (CS_TRACE_IDS - 1) + 1 };
	size_t room = CS_FRAME_SIZE + fuzz_input__take(&input, 1),
	       cut = fuzz_input__take(&input, 2);
	u8 *whole = malloc(input.size + 1), *again = malloc(input.size + 1);
	struct cs_frame_survey survey;
	struct cs_input head, rest;
	size_t size, done;

	all.data = input.data;
	all.size = cs_frames__survey(input.data, input.size, &survey);
	size = read_all(all, input.size + CS_FRAME_SIZE, whole);

	rest = all;
	rest.data += survey.ids[all.trace_id].start;
	rest.size = survey.ids[all.trace_id].end - survey.ids[all.trace_id].start;
	assert(read_all(rest, room, again) == size && !memcmp(whole, again, size));

	rest = all;
	head = cs_input__split(&rest, cut % (size + 1));
	done = read_all(head, room, again);
	assert(done == cut % (size + 1));
	assert(done + read_all(rest, room, again + done) == size && !memcmp(whole, again, size));

	rest = all;
	cs_input__advance(&rest, round_down(cut % (all.size + 1), CS_FRAME_SIZE));
	done = read_all(rest, room, again);
	assert(done <= size && !memcmp(whole + size - done, again, done));

	free(whole);
	free(again);
}
