/* SPDX-License-Identifier: GPL-2.0 */
/* perf's maps and dsos, as images for the decoder. */
#ifndef __CS_ETM_IMAGES_H
#define __CS_ETM_IMAGES_H

#include "decoder/space.h"

struct hashmap;
struct machine;
struct thread;

struct cs_images {
	struct cs_code *code;
	struct hashmap *known;
	/* The trace is decoded without code, so a file that cannot be used needs no warning. */
	bool optional;
};

/* Returns 0 or -ENOMEM. */
int cs_images__init(struct cs_images *images);
void cs_images__exit(struct cs_images *images);

/*
 * Put in @space what @thread has mapped at @addr in @cpumode, readable or not. Returns 0, -ENOENT if
 * that is nothing or anonymous memory, or another negative errno.
 */
int cs_images__map(struct cs_images *images, struct cs_space *space, struct thread *thread,
		   u8 cpumode, u64 addr);

/* The name of the file behind one of our images. */
const char *cs_image__name(const struct cs_image *image);

/* The lowest address that may be kernel code, which can be a module's. It loads no symbols. */
u64 cs_images__kernel_floor(struct machine *machine);

#endif /* __CS_ETM_IMAGES_H */
