// SPDX-License-Identifier: GPL-2.0
#include "code.h"
#include "runs.h"
#include "util/huge.h"
#include <errno.h>
#include <linux/err.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>

#define FLAT_SPACE_SIZE	 (1ULL << 56)
#define FIRST_ARENA_SIZE SZ_512K
#define ARENA_SIZE	 SZ_2M
/* Most blocks are short, and each read has a price. */
#define READ_SIZE 64
/* In place of a mode: the key of an A32 or T32 instruction, for a block that has it. */
#define MODE_INSN CS_MODE_ISA

struct arena {
	struct arena *older;
	size_t used, size;
	u64 bytes[];
};

/* The key is repeated here so that a search touches no block but the one that it finds. */
struct slot {
	u64 key;
	struct cs_block *block;
};

/* In a key: the block was asked for with a limit, which it holds. */
#define KEY_LIMITED (1ULL << 63)

struct cs_code {
	struct slot *slots;
	unsigned int slot_bits;
	size_t nr_slots;
	bool has_aarch32;
	struct arena *arena;
	size_t block_bytes;
	u64 flat_end;
	struct cs_runs runs;
};

struct cs_code *cs_code__new(void)
{
	struct cs_code *code = zalloc(sizeof(*code));

	if (!code)
		return NULL;

	/* No key is 0, which marks a free slot. */
	code->flat_end = CS_BLOCK_MAX_SIZE;
	code->slot_bits = 12;
	code->slots = calloc(1UL << code->slot_bits, sizeof(*code->slots));
	if (!code->slots || cs_runs__init(&code->runs)) {
		cs_code__delete(code);
		return NULL;
	}
	return code;
}

void cs_code__delete(struct cs_code *code)
{
	if (!code)
		return;

	while (code->arena) {
		struct arena *arena = code->arena;

		code->arena = arena->older;
		free(arena);
	}
	free(code->slots);
	cs_runs__exit(&code->runs);
	free(code);
}

struct cs_runs *cs_code__runs(struct cs_code *code)
{
	return &code->runs;
}

int cs_code__add_image(struct cs_code *code, struct cs_image *image)
{
	if (image->size > FLAT_SPACE_SIZE - code->flat_end)
		return -E2BIG;

	image->base = code->flat_end;
	code->flat_end += PERF_ALIGN(image->size, 4);
	return 0;
}

/* Code that has just run for the first time is likely to be next to more, so its slots are too. */
static struct slot *find_slot(const struct cs_code *code, u64 key, unsigned int limit)
{
	size_t mask = (1UL << code->slot_bits) - 1;
	size_t at = hash_64(key / cs_code__key(128, 0) + ((u64)limit << 32), code->slot_bits) +
		    key / cs_code__key(16, 0) % 8;

	key |= limit ? KEY_LIMITED : 0;
	for (;; at++) {
		struct slot *slot = &code->slots[at & mask];

		if (!slot->key || (slot->key == key && (!limit || slot->block->limit == limit)))
			return slot;
	}
}

static int grow_slots(struct cs_code *code)
{
	size_t nr_old = 1UL << code->slot_bits;
	struct slot *old = code->slots, *slots = zalloc_huge(2 * nr_old * sizeof(*slots));

	if (!slots)
		return -ENOMEM;

	code->slots = slots;
	code->slot_bits++;
	for (const struct slot *slot = old; slot < old + nr_old; slot++) {
		if (slot->key)
			*find_slot(code, slot->key & ~KEY_LIMITED,
				   slot->key & KEY_LIMITED ? slot->block->limit : 0) = *slot;
	}
	free(old);
	return 0;
}

/* Room for the largest block, of which the caller keeps what it needs. */
static struct cs_block *reserve_block(struct cs_code *code)
{
	struct arena *arena = code->arena;

	if (!arena || arena->size - arena->used < sizeof(struct cs_block) + CS_BLOCK_MAX_SIZE) {
		size_t size = arena ? ARENA_SIZE : FIRST_ARENA_SIZE;

		arena = malloc_huge(size);
		if (!arena)
			return NULL;
		*arena = (struct arena){ .older = code->arena, .size = size - sizeof(*arena) };
		code->arena = arena;
	}
	return (struct cs_block *)&arena->bytes[arena->used / sizeof(u64)];
}

static bool takes_atom(const struct cs_insn *insn, unsigned int mode)
{
	return insn->kind >= CS_INSN_BARRIER ||
	       (insn->kind == CS_INSN_WAIT && (mode & CS_MODE_WAITS)) ||
	       (insn->kind == CS_INSN_FENCE && (mode & CS_MODE_FENCES));
}

static void scan_block(struct cs_block *block, const struct cs_image *image, u64 offset,
		       unsigned int mode, unsigned int limit)
{
	/*
	 * Long code is cut at the same places wherever it is entered, so that its blocks are
	 * shared.
	 */
	size_t most = limit ?: CS_BLOCK_MAX_SIZE - offset % (CS_BLOCK_MAX_SIZE / 2), have = 0;
	enum cs_isa isa = mode & CS_MODE_ISA;

	most = min_t(u64, most, (image->size - offset));
	*block = (struct cs_block){ .flat_addr = image->base + offset, .limit = limit, .isa = isa };
	for (;;) {
		u8 *insn = block->code + block->size;

		if (have - block->size < 4 && have < most)
			have += image->read(image, offset + have, block->code + have,
					    min_t(size_t, (most - have), READ_SIZE));
		if (have - block->size < 2 || have - block->size < cs_insn__size(isa, insn))
			return;

		block->last = cs_insn__classify(isa, insn, offset + block->size);
		block->size += block->last.size;
		block->insns++;
		block->takes_atom = takes_atom(&block->last, mode);
		if (!limit && (block->takes_atom || block->last.kind == CS_INSN_UNDEFINED))
			return;
	}
}

static int add_slot(struct cs_code *code, u64 key, u32 limit, struct cs_block *block)
{
	struct slot *slot;

	if (code->nr_slots >= 1UL << (code->slot_bits - 1) && grow_slots(code))
		return -ENOMEM;

	slot = find_slot(code, key, limit);
	code->nr_slots += !slot->key;
	*slot = (struct slot){ .key = key | (limit ? KEY_LIMITED : 0), .block = block };
	return 0;
}

static int note_aarch32(struct cs_code *code, struct cs_block *block)
{
	int err = 0;

	code->has_aarch32 = true;
	for (unsigned int at = 0; !err && at < block->size;
	     at += cs_insn__size(block->isa, block->code + at))
		err = add_slot(code, cs_code__key(block->flat_addr + at, MODE_INSN), 0, block);
	return err;
}

bool cs_code__has_aarch32(const struct cs_code *code)
{
	return code->has_aarch32;
}

enum cs_isa cs_code__isa_at(const struct cs_code *code, const struct cs_image *image, u64 offset)
{
	const struct slot *slot = find_slot(code, cs_code__key(image->base + offset, MODE_INSN), 0);

	return slot->key ? slot->block->isa : CS_ISA_A64;
}

struct cs_block *cs_code__block(struct cs_code *code, const struct cs_image *image, u64 offset,
				unsigned int mode, unsigned int limit)
{
	u64 key = cs_code__key(image->base + offset, mode);
	const struct slot *slot;
	struct cs_block *block;

	limit = min_t(unsigned int, limit, CS_BLOCK_MAX_SIZE);
	slot = find_slot(code, key, limit);
	if (slot->key)
		return slot->block;

	/* A table that is growing has, with the old one, under eight times the used slots. */
	if (code->block_bytes + 8 * code->nr_slots * sizeof(*slot) > CS_CODE_MAX_MEMORY)
		return ERR_PTR(-E2BIG);

	block = reserve_block(code);
	if (!block)
		return ERR_PTR(-ENOMEM);

	scan_block(block, image, offset, mode, limit);
	if (!block->insns)
		return ERR_PTR(-ENOENT);

	code->arena->used += PERF_ALIGN(sizeof(*block) + block->size, sizeof(u64));
	code->block_bytes += sizeof(*block) + block->size;
	if (add_slot(code, key, limit, block) ||
	    (block->isa != CS_ISA_A64 && note_aarch32(code, block)))
		return ERR_PTR(-ENOMEM);
	return block;
}
