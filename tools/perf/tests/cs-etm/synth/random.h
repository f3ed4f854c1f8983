/* SPDX-License-Identifier: GPL-2.0 */
/* Random numbers that are the same for a seed on every machine. The state is the seed. */
#ifndef __CS_ETM_SYNTH_RANDOM_H
#define __CS_ETM_SYNTH_RANDOM_H

#include <linux/types.h>
#include <stdbool.h>

/* A number less than @limit, by a linear congruential generator with its halves mixed. */
static inline u32 random_below(u64 *state, u32 limit)
{
	u64 mixed;

	*state = *state * 6364136223846793005ULL + 1442695040888963407ULL;
	mixed = (*state ^ *state >> 32) * 0x9e3779b97f4a7c15ULL;
	return (mixed >> 32) * limit >> 32;
}

static inline bool random_one_in(u64 *state, u32 n)
{
	return !random_below(state, n);
}

#endif /* __CS_ETM_SYNTH_RANDOM_H */
