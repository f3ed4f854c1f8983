/* SPDX-License-Identifier: GPL-2.0 */
/* The CoreSight formatter, which packs the trace of several sources into 16-byte frames. */
#ifndef __BOARD_FORMATTER_H
#define __BOARD_FORMATTER_H

#include "bytes.h"

#define FORMATTER_FRAME_SIZE 16

/* Zero it. The caller takes whole frames from @out, and frees that at the end. */
struct formatter {
	struct bytes out;

	/* Private. */
	uint8_t frame[FORMATTER_FRAME_SIZE];
	unsigned int used;
	unsigned int frames_since_id;
	uint8_t id;
};

/* Move all of @trace into frames, as that of the source with @id, which is from 1 to 0x6f. */
void formatter__take(struct formatter *formatter, uint8_t id, struct bytes *trace);

/* Pad the last frame. What is written next can be read without what came before. */
void formatter__flush(struct formatter *formatter);

/* Overwrite @frame as a driver does where the trace before it does not lead on. */
void formatter__make_barrier(uint8_t *frame);

#endif /* __BOARD_FORMATTER_H */
