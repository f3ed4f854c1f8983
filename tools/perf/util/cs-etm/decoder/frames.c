// SPDX-License-Identifier: GPL-2.0
/*
 * In a frame, odd bytes are data. An even byte with bit 0 set is a new trace ID, and otherwise
 * data whose bit 0 is kept in the last byte. For an ID, that bit says that the byte after it is
 * still the old source's.
 */
#include "frames.h"
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>
#include <string.h>

#define EVEN_BYTES_BIT0 0x0001000100010001ULL
#define BARRIER_WORDS	0x7fffffff7fffffffULL

/* The compiler makes SSE2 or Advanced SIMD of it. */
typedef u8 frame_vector __attribute__((vector_size(CS_FRAME_SIZE)));

static bool has_id(const u8 *frame)
{
	return (get_unaligned_le64(frame) | get_unaligned_le64(frame + 8)) & EVEN_BYTES_BIT0;
}

/* Bit n of the result is set if byte 2n is an ID. */
static unsigned int id_slots(const u8 *frame)
{
	u64 flags = (get_unaligned_le64(frame) & EVEN_BYTES_BIT0) |
		    (get_unaligned_le64(frame + 8) & EVEN_BYTES_BIT0) << 4;

	return flags * 0x0001000200040008ULL >> 48 & 0xff;
}

/* Write the frame with bit 0 of each even byte put back, as if it held no ID. */
static void restore_bits(const u8 *frame, u8 *out)
{
	const frame_vector places = { 1, 0, 2, 0, 4, 0, 8, 0, 16, 0, 32, 0, 64, 0, 128, 0 };
	frame_vector bytes;

	memcpy(&bytes, frame, sizeof(bytes));
	bytes |= (frame_vector)((places & frame[CS_FRAME_SIZE - 1]) != 0) & 1;
	memcpy(out, &bytes, sizeof(bytes));
}

/* Unpack a frame that holds IDs. Writes up to two frames' worth, and returns the real end. */
static u8 *unpack_mixed(const u8 *frame, u8 wanted, u8 *current, u8 *out)
{
	u8 bytes[2 * CS_FRAME_SIZE] = {};
	unsigned int from = 0;

	restore_bits(frame, bytes);
	for (unsigned int slots = id_slots(frame); slots; slots &= slots - 1) {
		unsigned int slot = __builtin_ctz(slots), at = 2 * slot;
		unsigned int late = slot < 7 && (frame[CS_FRAME_SIZE - 1] >> slot & 1);

		memcpy(out, bytes + from, CS_FRAME_SIZE);
		out[at - from] = frame[at + 1];
		out += *current == wanted ? at - from + late : 0;
		*current = frame[at] >> 1;
		from = at + 1 + late;
	}
	memcpy(out, bytes + from, CS_FRAME_SIZE);
	return out + (*current == wanted ? CS_FRAME_SIZE - 1 - from : 0);
}

static size_t read_whole(struct cs_input *input, u8 *out, size_t room)
{
	const u8 *frame = input->data, *end = frame + (input->size & -(size_t)CS_FRAME_SIZE);
	u8 wanted = input->trace_id, current = input->current_id;
	size_t done = 0;

	if (wanted == CS_TRACE_ID_RAW) {
		done = min(room, input->size);
		memcpy(out, input->data, done);
		input->data += done;
		input->size -= done;
		return done;
	}

	for (; frame < end && room - done >= CS_FRAME_SIZE; frame += CS_FRAME_SIZE) {
		if (likely(!has_id(frame))) {
			restore_bits(frame, out + done);
			done += current == wanted ? CS_FRAME_SIZE - 1 : 0;
		} else if (room - done >= 2 * CS_FRAME_SIZE) {
			done = unpack_mixed(frame, wanted, &current, out + done) - out;
		} else {
			u8 spill[2 * CS_FRAME_SIZE];
			size_t size = unpack_mixed(frame, wanted, &current, spill) - spill;

			memcpy(out + done, spill, size);
			done += size;
		}
	}
	input->size -= frame - input->data;
	input->data = frame;
	input->current_id = current;
	return done;
}

size_t cs_input__read(struct cs_input *input, u8 *out, size_t room)
{
	size_t size = !input->size || (input->limited && !input->limit) ?
			      0 :
			      read_whole(input, out, room);

	if (input->skip && size) {
		size -= input->skip;
		memmove(out, out + input->skip, size);
		input->skip = 0;
	}
	if (input->limited) {
		size = min_t(u64, size, input->limit);
		input->limit -= size;
	}
	return size;
}

void cs_input__advance(struct cs_input *input, size_t size)
{
	for (size_t at = size; at && input->trace_id != CS_TRACE_ID_RAW; at -= CS_FRAME_SIZE) {
		const u8 *frame = input->data + at - CS_FRAME_SIZE;

		if (has_id(frame)) {
			input->current_id =
				frame[2 * (size_t)(31 - __builtin_clz(id_slots(frame)))] >> 1;
			break;
		}
	}
	input->data += size;
	input->size -= size;
	input->skip = 0;
}

struct cs_input cs_input__split(struct cs_input *input, u64 size)
{
	struct cs_input head = *input, ahead = *input;
	u8 bytes[CS_FRAME_SIZE];
	size_t got;

	head.limited = true;
	head.limit = size;

	/* With so little room, each read stays short of what @skip can count. */
	for (size += input->skip; (got = read_whole(&ahead, bytes, sizeof(bytes))) && got <= size;
	     size -= got)
		*input = ahead;
	input->skip = got ? size : 0;
	return head;
}

bool cs_frames__is_barrier(const u8 *frame)
{
	return get_unaligned_le64(frame) == BARRIER_WORDS &&
	       get_unaligned_le64(frame + 8) == BARRIER_WORDS;
}

size_t cs_frames__survey(const u8 *data, size_t size, struct cs_frame_survey *survey)
{
	u8 current = 0;
	size_t at;

	memset(survey, 0, sizeof(*survey));
	for (at = 0; size - at >= CS_FRAME_SIZE; at += CS_FRAME_SIZE) {
		if (likely(!has_id(data + at)))
			continue;
		if (cs_frames__is_barrier(data + at)) {
			size = at;
			break;
		}
		for (unsigned int slots = id_slots(data + at); slots; slots &= slots - 1) {
			survey->ids[current].end = at + CS_FRAME_SIZE;
			current = data[at + 2 * (size_t)__builtin_ctz(slots)] >> 1;
			if (!survey->ids[current].end)
				survey->ids[current].start = at;
		}
	}
	survey->ids[current].end = at;
	return size;
}
