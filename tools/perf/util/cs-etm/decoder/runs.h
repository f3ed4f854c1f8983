/* SPDX-License-Identifier: GPL-2.0 */
/* What came of following some atoms from a block, to spare following them again. */
#ifndef __CS_ETM_DECODER_RUNS_H
#define __CS_ETM_DECODER_RUNS_H

#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/types.h>
#include <stddef.h>

struct cs_run {
	u64 key;
	struct cs_block *block;
	u32 atoms;
	u32 insns;
	/* Where it leads, less where it starts. */
	s32 displacement;
	u8 branches;
	bool only_jumps;
};

#define CS_RUNS_INDEX_BITS 19

/*
 * Only what fits in a cache is quick. So the slots are small and grow with the code, and runs that
 * were made one after another, as they will be wanted again, are side by side. When it is full, it
 * starts again. A struct memo would do, at a quarter more time for the decoder's inner loop.
 */
struct cs_runs {
	/* Some bits of a run's hash above its index, or 0. */
	u32 *slots;
	unsigned int bits;
	/* From index 1 to @nr. The one before them has no key. */
	struct cs_run *list;
	size_t nr;
};

/* Returns 0 or -ENOMEM. Either way, cs_runs__exit() follows. */
int cs_runs__init(struct cs_runs *runs);
void cs_runs__exit(struct cs_runs *runs);

static __always_inline u64 cs_runs__hash(u64 key, u32 atoms)
{
	return (key ^ (u64)atoms << 32) * GOLDEN_RATIO_64;
}

static __always_inline u32 cs_runs__tag(u64 hash)
{
	return (u32)(hash >> 12) >> CS_RUNS_INDEX_BITS << CS_RUNS_INDEX_BITS;
}

/* The run with @key, which is not 0, and @atoms; or NULL. */
static __always_inline const struct cs_run *cs_runs__find(const struct cs_runs *runs, u64 key,
							  u32 atoms)
{
	u64 hash = cs_runs__hash(key, atoms);

	for (size_t at = hash >> (64 - runs->bits);; at = (at + 1) & ((1UL << runs->bits) - 1)) {
		u32 index = runs->slots[at] ^ cs_runs__tag(hash);

		if (likely(!(index >> CS_RUNS_INDEX_BITS)) &&
		    likely(runs->list[index].key == key && runs->list[index].atoms == atoms))
			return &runs->list[index];
		if (!runs->slots[at])
			return NULL;
	}
}

/* Does nothing if it is there. */
void cs_runs__add(struct cs_runs *runs, const struct cs_run *run);

#endif /* __CS_ETM_DECODER_RUNS_H */
