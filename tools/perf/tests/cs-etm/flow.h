/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What a decoder made of a trace, an instruction or an event at a time, so that it does not depend
 * on how the decoder cut its blocks and steps. A flow is an array of items in a struct bytes.
 */
#ifndef __CS_ETM_TESTS_FLOW_H
#define __CS_ETM_TESTS_FLOW_H

#include "synth/image.h"
#include "util/cs-etm/decoder/decoder.h"

#define FLOW_INSN CS_EVENT_NONE
/* Comes just before the first instruction or exception in a changed context. */
#define FLOW_CONTEXT CS_EVENT_RESUME

struct flow_item {
	/* An address, the event's value, or the VMID above the context ID. */
	u64 value;
	u8 type; /* enum cs_event_type */
	/* The size of an instruction, the kind of an exception or gap, or the exception level. */
	u8 detail;
	bool taken;
};

#define FLOW_MAX_IMAGES 4
#define FLOW_MAX_ROOM	64

/* The code that traces are decoded against. It must not move once it is set up. */
struct flow_memory {
	struct cs_code *code;
	struct cs_space space;
	struct flow_image {
		struct cs_image image;
		const struct synth_image *source;
	} images[FLOW_MAX_IMAGES];
};

/* These return 0 or a negative errno. An image may be mapped twice, and must outlive @memory. */
int flow_memory__init(struct flow_memory *memory);
int flow_memory__map(struct flow_memory *memory, const struct synth_image *source, u64 addr);
void flow_memory__exit(struct flow_memory *memory);

/* Append @item, unless it is tracing that starts where no flow is under way. */
void flow__add(struct bytes *flow, struct flow_item item);

/*
 * Decode all of @input, @room steps at a time, and append to @flow. Returns 0, or a negative errno
 * if the decoder fails or breaks a promise of decoder.h.
 */
int flow__decode(struct bytes *flow, struct cs_decoder *decoder, const struct cs_input *input,
		 int room);

/*
 * Compare with text such as "1000-1008> 101c [irq 1020]": first and last addresses of instructions
 * in a row, > for a taken branch, and events in brackets. Both print any difference.
 */
bool flow__reads_as(const struct bytes *flow, const char *expected);
bool flow__equal(const struct bytes *flow, const struct bytes *expected);

#endif /* __CS_ETM_TESTS_FLOW_H */
