/* SPDX-License-Identifier: GPL-2.0 */
/* An address space: which image is where. It is filled in on demand. */
#ifndef __CS_ETM_DECODER_SPACE_H
#define __CS_ETM_DECODER_SPACE_H

#include "code.h"

struct cs_mapping {
	u64 start;
	u64 size;
	/* The image's base less @start. */
	u64 bias;
	const struct cs_image *image;
};

#define CS_SPACE_SLOTS 256

/* Embed it, and set it up with cs_space__init(). */
struct cs_space {
	/*
	 * Called for an address in no mapping, to cs_space__map() it if it can. Returns 0 either
	 * way, or a negative errno that ends decoding. With @can_wait it may return -EAGAIN, and
	 * the decoder then returns to its caller and asks again when it is next run.
	 */
	int (*fault)(struct cs_space *space, u64 addr, bool can_wait);
	/* Only space.c changes these. */
	struct cs_mapping *mappings;
	size_t nr_mappings;
	const struct cs_mapping *recent[CS_SPACE_SLOTS];
};

void cs_space__init(struct cs_space *space, int (*fault)(struct cs_space *, u64, bool));

/* Forget every mapping and free what they took. The space remains usable. */
void cs_space__clear(struct cs_space *space);

/* Put all of @image at @start, clear of other mappings. Returns 0 or -ENOMEM. */
int cs_space__map(struct cs_space *space, u64 start, const struct cs_image *image);

static inline unsigned int cs_space__slot(u64 addr)
{
	return addr >> 15 & (CS_SPACE_SLOTS - 1);
}

/* The mapping that holds @addr, or NULL. It is valid until the space changes. */
const struct cs_mapping *cs_space__find(struct cs_space *space, u64 addr);

/* The same, after a fault if need be. Returns ERR_PTR(-ENOENT) or the fault's error, not NULL. */
const struct cs_mapping *cs_space__resolve(struct cs_space *space, u64 addr, bool can_wait);

/* Copy up to @size bytes from within the mapping that holds @addr. Returns how many. */
size_t cs_space__read(struct cs_space *space, u64 addr, u8 *buf, size_t size);

#endif /* __CS_ETM_DECODER_SPACE_H */
