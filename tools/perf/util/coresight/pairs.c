// SPDX-License-Identifier: GPL-2.0
#include "pairs.h"
#include "util/debug.h"
#include "util/huge.h"
#include <linux/hash.h>
#include <linux/kernel.h>

#define MIN_BITS   10
#define DIGIT_BITS 11

static u64 key_of(const struct pair *pair, bool by_first)
{
	return by_first ? pair->first : pair->second;
}

/*
 * A radix sort, as qsort() takes longer than decoding the trace does. It leaves the result in
 * *@items, and the other array in *@spare.
 */
static void sort_by(struct pair **items, struct pair **spare, size_t nr, bool by_first)
{
	u64 varying = 0;

	for (size_t i = 0; i < nr; i++)
		varying |= key_of(*items + i, by_first) ^ key_of(*items, by_first);

	while (varying) {
		const u64 mask = (1 << DIGIT_BITS) - 1;
		int shift = __builtin_ctzll(varying);
		size_t places[(1 << DIGIT_BITS) + 1] = {};
		struct pair *from = *items;

		for (size_t i = 0; i < nr; i++)
			places[(key_of(from + i, by_first) >> shift & mask) + 1]++;
		for (size_t i = 1; i < ARRAY_SIZE(places); i++)
			places[i] += places[i - 1];
		for (size_t i = 0; i < nr; i++)
			(*spare)[places[key_of(from + i, by_first) >> shift & mask]++] = from[i];
		*items = *spare;
		*spare = from;
		varying &= ~(mask << shift);
	}
}

int pairs__sort(struct pairs *pairs)
{
	size_t nr = pairs->list.nr;
	struct pair *spare, *last;

	if (nr < 2)
		return 0;

	spare = calloc(pairs->list.room, sizeof(*spare));
	if (!spare)
		return -ENOMEM;
	sort_by(&pairs->list.items, &spare, nr, /*by_first=*/false);
	sort_by(&pairs->list.items, &spare, nr, /*by_first=*/true);
	free(spare);

	last = pairs->list.items;
	for (const struct pair *pair = last + 1; pair < pairs__end(pairs); pair++) {
		if (pair->first != last->first || pair->second != last->second) {
			*++last = *pair;
		} else if (__builtin_add_overflow(last->count, pair->count, &last->count)) {
			pr_err("A count does not fit in 64 bits.\n");
			return -ERANGE;
		}
	}
	pairs->list.nr = last + 1 - pairs->list.items;
	return 0;
}

const struct pair *pairs__from(const struct pairs *pairs, u64 first)
{
	const struct pair *low = pairs->list.items, *high = pairs__end(pairs);

	while (low < high) {
		const struct pair *middle = low + (high - low) / 2;

		if (middle->first < first)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

static size_t first_slot(const struct pair_table *table, const struct pair *pair)
{
	return hash_64(pair->first + (pair->second << 32 | pair->second >> 32), table->bits);
}

static struct pair *find_slot(const struct pair_table *table, const struct pair *pair)
{
	size_t at = first_slot(table, pair);

	while (((table->slots[at].first ^ pair->first) |
		(table->slots[at].second ^ pair->second)) &&
	       table->slots[at].count)
		at = (at + 1) & (table->nr_slots - 1);
	return &table->slots[at];
}

static int grow(struct pair_table *table)
{
	struct pair_table old = *table;

	table->bits = old.bits ? old.bits + 2 : MIN_BITS;
	table->nr_slots = 1UL << table->bits;
	table->slots = zalloc_huge(table->nr_slots * sizeof(*table->slots));
	if (!table->slots) {
		*table = old;
		return -ENOMEM;
	}

	for (const struct pair *pair = old.slots; pair && pair < old.slots + old.nr_slots; pair++) {
		if (pair->count)
			*find_slot(table, pair) = *pair;
	}
	free(old.slots);
	return 0;
}

int pair_table__settle(struct pair_table *table)
{
	const struct pair *end = table->queue + table->nr_queued;

	table->nr_queued = 0;
	if (table->nr_used + PAIR_QUEUE_SIZE > table->nr_slots / 2 && grow(table))
		return -ENOMEM;

	for (const struct pair *pair = table->queue; pair < end; pair++) {
		const struct pair *slot = &table->slots[first_slot(table, pair)];

		__builtin_prefetch(slot);
		__builtin_prefetch(&slot[1].count);
	}
	for (const struct pair *pair = table->queue; pair < end; pair++) {
		struct pair *slot = find_slot(table, pair);

		table->nr_used += !slot->count;
		*slot = (struct pair){ pair->first, pair->second, slot->count + pair->count };
	}
	return 0;
}
