/* SPDX-License-Identifier: GPL-2.0 */
/* Private to counts.c: counts at the decoder's flat addresses, and giving them to the binaries. */
#ifndef __CORESIGHT_FLAT_COUNTS_H
#define __CORESIGHT_FLAT_COUNTS_H

#include "binary.h"
#include "util/cs-etm/images.h"

/*
 * An entry is an address, above these flags. Without BY_BRANCH, a range is going on that began
 * there. It is 0 after a gap or an exception.
 */
#define BY_BRANCH   1
#define BY_RETURN   2
#define ENTRY_SHIFT 2

/* What is kept in a block's counts, as it is at hand there. */
enum {
	TIMES_RUN,
	/* To the next block of the same step. */
	TIMES_TAKEN
};

struct flat_counts {
	/* A range's start is as an entry. */
	struct pair_table ranges, branches;
	/* Those that have counts. */
	CS_ARRAY(const struct cs_block *) blocks;
};

static inline u64 last_insn(const struct cs_block *block)
{
	return block->flat_addr + block->size - block->last.size;
}

int flat_counts__deal(const struct flat_counts *counts, const struct cs_images *images,
		      bool with_blocks, struct binaries *binaries);

#endif /* __CORESIGHT_FLAT_COUNTS_H */
