/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A bounded table of results that are worth keeping. A key is any number of words, and a value any
 * number of bytes. Unlike a hashmap's, an entry is in one piece, and is not allocated or freed
 * alone.
 */
#ifndef __PERF_MEMO_H
#define __PERF_MEMO_H

#include <linux/compiler.h>
#include <linux/hash.h>
#include <linux/types.h>
#include <stdbool.h>
#include <string.h>

#define MEMO_OFFSET_BITS 23
#define MEMO_MAX_SIZE	 (sizeof(u64) << MEMO_OFFSET_BITS)

struct memo_entry {
	u32 key_words, value_words;
	/* The value follows it. */
	u64 key[];
};

struct memo {
	/*
	 * Only memo.c changes these. A slot has some bits of the hash above the entry's offset in
	 * words, or is 0.
	 */
	u32 *slots;
	unsigned int slot_bits;
	size_t nr_entries;
	u64 *words;
	size_t used, capacity;
};

/* Entries may take @size bytes in all, at most MEMO_MAX_SIZE. Returns 0 or -ENOMEM. */
int memo__init(struct memo *memo, size_t size);
void memo__exit(struct memo *memo);
void memo__clear(struct memo *memo);

static __always_inline u64 memo__hash(const u64 *key, size_t key_words)
{
	u64 hash = 0;

	for (size_t i = 0; i < key_words; i++)
		hash = (hash << 23 | hash >> 41) + key[i] * GOLDEN_RATIO_64;
	return (hash ^ hash >> 32) * GOLDEN_RATIO_64;
}

static inline u32 memo__tag(u64 hash)
{
	return (u32)(hash >> 8) >> MEMO_OFFSET_BITS << MEMO_OFFSET_BITS;
}

static inline void *memo_entry__value(struct memo_entry *entry)
{
	return entry->key + entry->key_words;
}

/* Is @value that of @key? Its own key must be as long. */
static __always_inline bool memo__is_for(const void *value, const u64 *key, size_t key_words)
{
	const u64 *own = (const u64 *)value - key_words;

	if (!__builtin_constant_p(key_words))
		return !memcmp(own, key, key_words * sizeof(*key));

	/* A word at a time: a wider load would have to wait for the stores that have made @key. */
#pragma GCC unroll 8
	for (size_t i = 0; i < key_words; i++) {
		if (own[i] != key[i])
			return false;
	}
	return true;
}

/* The value for @key, or NULL. It stays where it is until the memo is cleared. */
static __always_inline void *memo__find(const struct memo *memo, const u64 *key, size_t key_words)
{
	u64 hash = memo__hash(key, key_words);
	size_t mask = (1UL << memo->slot_bits) - 1;

	for (size_t at = hash >> (64 - memo->slot_bits); memo->slots[at]; at = (at + 1) & mask) {
		u32 offset = memo->slots[at] ^ memo__tag(hash);
		struct memo_entry *entry;

		if (unlikely(offset >> MEMO_OFFSET_BITS))
			continue;
		entry = (struct memo_entry *)(memo->words + offset);
		if (likely(entry->key_words == key_words &&
			   memo__is_for(entry->key + key_words, key, key_words)))
			return entry->key + key_words;
	}
	return NULL;
}

/* Have its slot on the way from memory, for a memo__find() that will follow. */
static __always_inline void memo__prefetch(const struct memo *memo, const u64 *key,
					   size_t key_words)
{
	__builtin_prefetch(&memo->slots[memo__hash(key, key_words) >> (64 - memo->slot_bits)]);
}

/* Is there room for entries of so many words in all? Each has one besides its key and value. */
static inline bool memo__has_room(const struct memo *memo, size_t words)
{
	return words <= memo->capacity - memo->used;
}

/* Add a @key that is not there. Returns its uninitialised value, or NULL if there is no room. */
void *memo__add(struct memo *memo, const u64 *key, size_t key_words, size_t value_size);

/* The entry added after @entry, or the first if that is NULL. Returns NULL after the last. */
struct memo_entry *memo__next(const struct memo *memo, struct memo_entry *entry);

#endif /* __PERF_MEMO_H */
