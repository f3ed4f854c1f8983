// SPDX-License-Identifier: GPL-2.0
#include "memo.h"
#include "huge.h"
#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>

#define MIN_SLOT_BITS 10
/* Offset 0 stands for a free slot. */
#define FIRST_OFFSET 1

int memo__init(struct memo *memo, size_t size)
{
	*memo = (struct memo){
		.slots = calloc(1UL << MIN_SLOT_BITS, sizeof(*memo->slots)),
		.slot_bits = MIN_SLOT_BITS,
		.words = malloc_growing(size),
		.used = FIRST_OFFSET,
		.capacity = size / sizeof(u64),
	};
	if (!memo->slots || !memo->words) {
		memo__exit(memo);
		return -ENOMEM;
	}
	return 0;
}

void memo__exit(struct memo *memo)
{
	zfree(&memo->slots);
	zfree(&memo->words);
}

void memo__clear(struct memo *memo)
{
	memo->slot_bits = MIN_SLOT_BITS;
	memset(memo->slots, 0, sizeof(*memo->slots) << memo->slot_bits);
	memo->nr_entries = 0;
	memo->used = FIRST_OFFSET;
}

struct memo_entry *memo__next(const struct memo *memo, struct memo_entry *entry)
{
	u64 *next = entry ? entry->key + entry->key_words + entry->value_words :
			    memo->words + FIRST_OFFSET;

	return next < memo->words + memo->used ? (struct memo_entry *)next : NULL;
}

static void give_slot(struct memo *memo, const struct memo_entry *entry)
{
	u64 hash = memo__hash(entry->key, entry->key_words);
	size_t at = hash >> (64 - memo->slot_bits);

	while (memo->slots[at])
		at = (at + 1) & ((1UL << memo->slot_bits) - 1);
	memo->slots[at] = memo__tag(hash) | ((const u64 *)entry - memo->words);
}

static int grow_slots(struct memo *memo)
{
	u32 *slots = zalloc_huge(4 * sizeof(*slots) << memo->slot_bits);

	if (!slots)
		return -ENOMEM;

	free(memo->slots);
	memo->slots = slots;
	memo->slot_bits += 2;
	for (struct memo_entry *entry = NULL; (entry = memo__next(memo, entry));)
		give_slot(memo, entry);
	return 0;
}

void *memo__add(struct memo *memo, const u64 *key, size_t key_words, size_t value_size)
{
	struct memo_entry *entry = (struct memo_entry *)(memo->words + memo->used);
	size_t value_words = DIV_ROUND_UP(value_size, sizeof(u64));

	if (!memo__has_room(memo, 1 + key_words + value_words))
		return NULL;
	if (memo->nr_entries >= 1UL << (memo->slot_bits - 1) && grow_slots(memo))
		return NULL;

	*entry = (struct memo_entry){ .key_words = key_words, .value_words = value_words };
	memcpy(entry->key, key, key_words * sizeof(*key));
	memo->used += 1 + key_words + value_words;
	memo->nr_entries++;
	give_slot(memo, entry);
	return memo_entry__value(entry);
}
