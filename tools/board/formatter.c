// SPDX-License-Identifier: GPL-2.0
#include "formatter.h"
#include <string.h>

/* The last byte has a bit for each even one: bit 0 of its data, or that its ID applies late. */
#define FLAGS	   (FORMATTER_FRAME_SIZE - 1)
#define PADDING_ID 0
/* So that a buffer whose start was overwritten can still be read. */
#define FRAMES_BETWEEN_IDS 8

static void advance(struct formatter *f)
{
	if (++f->used < FLAGS)
		return;

	bytes__append(&f->out, f->frame, sizeof(f->frame));
	f->frame[FLAGS] = 0;
	f->used = 0;
	f->frames_since_id++;
}

static void put_data(struct formatter *f, uint8_t byte)
{
	if (f->used & 1) {
		f->frame[f->used] = byte;
	} else {
		f->frame[f->used] = byte & ~1;
		f->frame[FLAGS] |= (byte & 1) << f->used / 2;
	}
	advance(f);
}

static void put_id(struct formatter *f, uint8_t id)
{
	unsigned int slot = f->used & ~1;

	/* An ID needs an even byte, so it changes places with the data that is there. */
	if (f->used & 1) {
		f->frame[f->used] = f->frame[slot] | (f->frame[FLAGS] >> slot / 2 & 1);
		f->frame[FLAGS] |= 1 << slot / 2;
	}
	f->frame[slot] = id << 1 | 1;
	f->id = id;
	f->frames_since_id = 0;
	advance(f);
}

void formatter__take(struct formatter *formatter, uint8_t id, struct bytes *trace)
{
	for (size_t i = 0; i < trace->size; i++) {
		if (id != formatter->id || formatter->frames_since_id >= FRAMES_BETWEEN_IDS)
			put_id(formatter, id);
		put_data(formatter, trace->data[i]);
	}
	trace->size = 0;
}

void formatter__flush(struct formatter *formatter)
{
	if (formatter->used)
		put_id(formatter, PADDING_ID);
	while (formatter->used)
		put_data(formatter, 0);
	formatter->id = PADDING_ID;
}

void formatter__make_barrier(uint8_t *frame)
{
	memset(frame, 0xff, FORMATTER_FRAME_SIZE);
	for (int i = 3; i < FORMATTER_FRAME_SIZE; i += 4)
		frame[i] = 0x7f;
}
