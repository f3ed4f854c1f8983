/* SPDX-License-Identifier: GPL-2.0 */
/* What came of following some atoms from a block, to spare following them again. */
#ifndef __CS_ETM_DECODER_RUNS_H
#define __CS_ETM_DECODER_RUNS_H

#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/types.h>
#include <stddef.h>

struct cs_run {
	/* Never 0, which marks a free slot. */
	u64 key;
	struct cs_block *block;
	u32 atoms;
	u32 insns;
	/* Where it leads, less where it starts. */
	s32 displacement;
	u32 branches;
};

/*
 * It grows with the code that runs, since only what fits in a cache is quick. When full, it starts
 * again.
 */
struct cs_runs {
	struct cs_run *slots;
	unsigned int bits;
	size_t nr;
};

/* Returns 0 or -ENOMEM. */
int cs_runs__init(struct cs_runs *runs);
void cs_runs__exit(struct cs_runs *runs);

/* The run with @key and @atoms, or else a free slot. */
static __always_inline struct cs_run *cs_runs__slot(const struct cs_runs *runs, u64 key, u32 atoms)
{
	size_t at = hash_64(key ^ (u64)atoms << 32, runs->bits);

	while (unlikely(runs->slots[at].key != key || runs->slots[at].atoms != atoms) &&
	       runs->slots[at].key)
		at = (at + 1) & ((1UL << runs->bits) - 1);
	return &runs->slots[at];
}

void cs_runs__add(struct cs_runs *runs, const struct cs_run *run);

#endif /* __CS_ETM_DECODER_RUNS_H */
