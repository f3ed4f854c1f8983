/* SPDX-License-Identifier: GPL-2.0 */
/* Counts of pairs of addresses, such as the two ends of a range or of a branch. */
#ifndef __CORESIGHT_PAIRS_H
#define __CORESIGHT_PAIRS_H

#include "util/cs-etm/array.h"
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

#define PAIR_QUEUE_SIZE 64

/* For counting. A slot is free if its count is 0. */
struct pair_table {
	struct pair *slots;
	size_t nr_slots, nr_used;
	unsigned int bits;
	/* These are not yet in the slots, which come from memory far sooner together than alone. */
	unsigned int nr_queued;
	struct pair queue[PAIR_QUEUE_SIZE];
};

/* Empty the queue. Returns 0 or -ENOMEM. */
int pair_table__settle(struct pair_table *table);

/* @count must not be 0. */
static inline int pair_table__add(struct pair_table *table, u64 first, u64 second, u64 count)
{
	table->queue[table->nr_queued++] = (struct pair){ first, second, count };
	return table->nr_queued == PAIR_QUEUE_SIZE ? pair_table__settle(table) : 0;
}

#endif /* __CORESIGHT_PAIRS_H */
