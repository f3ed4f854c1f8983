/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight formatter's 16-byte frames, which interleave trace sources in one sink. */
#ifndef __CS_ETM_DECODER_FRAMES_H
#define __CS_ETM_DECODER_FRAMES_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

#define CS_FRAME_SIZE 16
#define CS_TRACE_IDS  128
/* In place of a trace ID: the bytes are one source's, with no frames around them. */
#define CS_TRACE_ID_RAW 0xff

/*
 * One source's trace within a buffer. Reading moves it along, and a copy reads the same bytes
 * again. The buffer must outlive it.
 */
struct cs_input {
	const u8 *data;
	size_t size;
	u8 trace_id;
	/* Whose bytes the first frame starts with; 0 for nobody's. */
	u8 current_id;
	/* Of the source's bytes: how many to drop first and, if @limited, how many to give. */
	u8 skip;
	bool limited;
	u64 limit;
	/* If not NULL: a decoder that gets to the end of this input will be started on that one. */
	const struct cs_input *next;
};

/*
 * Move the source's next bytes to @out, which has @room for at least a frame. Returns their
 * number, which is 0 only at the end. Bytes after the last whole frame are never read.
 */
size_t cs_input__read(struct cs_input *input, u8 *out, size_t room);

/* Drop the next @size bytes of the buffer, a whole number of frames, of an input with no limit. */
void cs_input__advance(struct cs_input *input, size_t size);

/* Cut the source's next @size bytes off @input, as an input of their own. */
struct cs_input cs_input__split(struct cs_input *input, u64 size);

/* Where each trace ID is found in a buffer: the offsets of frames. @end is 0 for an absent ID. */
struct cs_frame_survey {
	struct {
		size_t start, end;
	} ids[CS_TRACE_IDS];
};

/* Is this a barrier, which a driver writes where the trace before it does not lead on? */
bool cs_frames__is_barrier(const u8 *frame);

/* Survey the frames up to the first barrier. Returns its offset, or @size if there is none. */
size_t cs_frames__survey(const u8 *data, size_t size, struct cs_frame_survey *survey);

#endif /* __CS_ETM_DECODER_FRAMES_H */
