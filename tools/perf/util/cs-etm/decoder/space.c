// SPDX-License-Identifier: GPL-2.0
#include "space.h"
#include <errno.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>

/* Holds no address, so that the decoder's inner loop needs no test for NULL. */
static const struct cs_mapping nowhere;

static void forget_recent(struct cs_space *space)
{
	for (int i = 0; i < CS_SPACE_SLOTS; i++)
		space->recent[i] = &nowhere;
}

void cs_space__init(struct cs_space *space, int (*fault)(struct cs_space *, u64, bool))
{
	space->fault = fault;
	space->mappings = NULL;
	cs_space__clear(space);
}

void cs_space__clear(struct cs_space *space)
{
	zfree(&space->mappings);
	space->nr_mappings = 0;
	forget_recent(space);
}

/* How many mappings start at or below @addr. */
static size_t rank(const struct cs_space *space, u64 addr)
{
	size_t low = 0, high = space->nr_mappings;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (space->mappings[middle].start <= addr)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

int cs_space__map(struct cs_space *space, u64 start, const struct cs_image *image)
{
	size_t at = rank(space, start);
	struct cs_mapping *mappings;

	mappings = reallocarray(space->mappings, space->nr_mappings + 1, sizeof(*mappings));
	if (!mappings)
		return -ENOMEM;

	memmove(&mappings[at + 1], &mappings[at], (space->nr_mappings - at) * sizeof(*mappings));
	mappings[at] = (struct cs_mapping){
		.start = start,
		.size = image->size,
		.bias = image->base - start,
		.image = image,
	};
	space->mappings = mappings;
	space->nr_mappings++;
	forget_recent(space);
	return 0;
}

const struct cs_mapping *cs_space__find(struct cs_space *space, u64 addr)
{
	const struct cs_mapping **recent = &space->recent[cs_space__slot(addr)];
	size_t below;

	if (addr - (*recent)->start < (*recent)->size)
		return *recent;

	below = rank(space, addr);
	if (!below || addr - space->mappings[below - 1].start >= space->mappings[below - 1].size)
		return NULL;

	*recent = &space->mappings[below - 1];
	return *recent;
}

const struct cs_mapping *cs_space__resolve(struct cs_space *space, u64 addr, bool can_wait)
{
	const struct cs_mapping *mapping = cs_space__find(space, addr);
	int err;

	if (mapping)
		return mapping;

	err = space->fault ? space->fault(space, addr, can_wait) : 0;
	if (err)
		return ERR_PTR(err);

	return cs_space__find(space, addr) ?: ERR_PTR(-ENOENT);
}

size_t cs_space__read(struct cs_space *space, u64 addr, u8 *buf, size_t size)
{
	const struct cs_mapping *mapping = cs_space__resolve(space, addr, /*can_wait=*/false);
	u64 offset;

	if (IS_ERR(mapping))
		return 0;

	offset = addr - mapping->start;
	return mapping->image->read(mapping->image, offset, buf,
				    min_t(u64, size, mapping->size - offset));
}
