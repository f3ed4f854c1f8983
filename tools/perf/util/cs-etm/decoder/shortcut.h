/* SPDX-License-Identifier: GPL-2.0 */
/*
 * By default, a trace unit puts a timestamp before nearly every atom, and few of those are ever
 * needed. So a stretch of such pairs is one CS_ELEMENT_SHORTCUT, and then a flow element that
 * starts with the last pair's atoms. The pairs are folded and put at the far end of the array of
 * elements, where they take no room in the cache of whoever reads that.
 *
 * The shortcut's @value is its last timestamp, and @info is how many atoms precede that. Its @atoms
 * are all up to the end of the flow element, with that one's flag, or 0 if they are too many.
 */
#ifndef __CS_ETM_DECODER_SHORTCUT_H
#define __CS_ETM_DECODER_SHORTCUT_H

#include "element.h"
#include <stddef.h>

#define CS_SHORTCUT_PAIRS 24

/* The header of an atom packet, above the low 21 bits of a timestamp at 7 to a byte. */
typedef u32 __attribute__((may_alias)) cs_folded_pair;

#define CS_FOLDED_TIME_BITS 0x7f7f7f

static inline u32 cs_shortcut__fold_time(u64 timestamp)
{
	return (timestamp & 0x7f) | (timestamp << 1 & 0x7f00) | (timestamp << 2 & 0x7f0000);
}

/* @near is a timestamp with the same upper bits. */
static inline u64 cs_shortcut__unfold_time(u32 pair, u64 near)
{
	return (near & ~0x1fffffULL) | (pair & 0x7f) | (pair >> 1 & 0x3f80) |
	       (pair >> 2 & 0x1fc000);
}

/* In the flow element's @info: how many pairs there are, below how far the first is. */
#define CS_SHORTCUT_COUNT_BITS 5

/* That @info, for @nr pairs that go down in memory from @first. */
static inline u32 cs_shortcut__locate(const struct cs_element *shortcut,
				      const cs_folded_pair *first, unsigned int nr)
{
	return (first - (const cs_folded_pair *)shortcut) << CS_SHORTCUT_COUNT_BITS | nr;
}

static inline u32 cs_shortcut__pair(const struct cs_element *shortcut, size_t index)
{
	return ((const cs_folded_pair *)
			shortcut)[(shortcut[1].info >> CS_SHORTCUT_COUNT_BITS) - index];
}

static inline u64 cs_shortcut__timestamp(const struct cs_element *shortcut, size_t index)
{
	return cs_shortcut__unfold_time(cs_shortcut__pair(shortcut, index), shortcut->value);
}

/*
 * Write the two elements that each pair stands for, the flow element among them. Returns their end.
 */
struct cs_element *cs_shortcut__unfold(const struct cs_element *shortcut, struct cs_element *out);

#endif /* __CS_ETM_DECODER_SHORTCUT_H */
