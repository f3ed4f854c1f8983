/* SPDX-License-Identifier: GPL-2.0 */
/* Counts of pairs of addresses, such as the two ends of a range or of a branch. */
#ifndef __CORESIGHT_PAIRS_H
#define __CORESIGHT_PAIRS_H

#include "util/cs-etm/array.h"
#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/types.h>

struct pair {
	u64 first, second, count;
};

/* All zeros is an empty one of either kind. */
struct pairs {
	CS_ARRAY(struct pair) list;
};

/* Put them in order, and add up the equal ones. Fails with -ERANGE if a count overflows. */
int pairs__sort(struct pairs *pairs);

/*
 * The first of sorted @pairs whose first address is not below @first; their end if there is none.
 */
const struct pair *pairs__from(const struct pairs *pairs, u64 first);

static inline const struct pair *pairs__end(const struct pairs *pairs)
{
	return pairs->list.items + pairs->list.nr;
}

/* For counting. A slot is free if its count is 0. */
struct pair_table {
	struct pair *slots;
	size_t nr_slots, nr_used;
	unsigned int bits;
};

int pair_table__grow(struct pair_table *table);

static inline struct pair *pair_table__find(const struct pair_table *table, u64 first, u64 second)
{
	size_t at = hash_64(first + (second << 32 | second >> 32), table->bits);

	while (table->slots[at].count &&
	       (table->slots[at].first != first || table->slots[at].second != second))
		at = (at + 1) & (table->nr_slots - 1);
	return &table->slots[at];
}

/* @count must not be 0. */
static inline int pair_table__add(struct pair_table *table, u64 first, u64 second, u64 count)
{
	struct pair *slot;

	if (unlikely(table->nr_used >= table->nr_slots / 2) && pair_table__grow(table))
		return -ENOMEM;

	slot = pair_table__find(table, first, second);
	table->nr_used += !slot->count;
	*slot = (struct pair){ first, second, slot->count + count };
	return 0;
}

#endif /* __CORESIGHT_PAIRS_H */
