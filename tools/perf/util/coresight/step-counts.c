// SPDX-License-Identifier: GPL-2.0
/*
 * What a step adds to the counts depends only on its blocks and on how it was entered. So a table
 * counts steps, and a step is taken apart only when it joins that and when it leaves.
 */
#include "step-counts.h"
#include "util/cs-etm/decoder/element.h"
#include "util/huge.h"
#include <linux/hash.h>

#define MIN_SLOT_BITS  11
#define MAX_SLOT_BITS  18
#define BYTES_PER_SLOT 64
#define WAYS	       4
#define AHEAD	       16

struct step_slot {
	struct cs_block *block;
	u64 entry, exit;
	/* The first of @count is in the flat counts already. */
	u32 atoms, count;
};

int step_counts__init(struct step_counts *counts, size_t nr_flows, u64 bytes)
{
	unsigned int bits = MIN_SLOT_BITS;

	/* To clear a large table takes longer than to decode a small trace. */
	while (bits < MAX_SLOT_BITS && bytes > (u64)BYTES_PER_SLOT << bits)
		bits++;

	*counts = (struct step_counts){
		.slots = malloc_huge(sizeof(*counts->slots) << bits),
		.slot_bits = bits,
		.entries = calloc(nr_flows, sizeof(*counts->entries)),
	};
	return counts->slots && counts->entries ? 0 : -ENOMEM;
}

void step_counts__exit(struct step_counts *counts)
{
	free(counts->slots);
	free(counts->entries);
	free(counts->flat.ranges.slots);
	free(counts->flat.branches.slots);
	free(counts->flat.blocks.items);
}

static void add(struct step_counts *counts, struct pair_table *table, u64 first, u64 second,
		u64 times)
{
	if (pair_table__add(table, first, second, times))
		counts->err = -ENOMEM;
}

/* How the code after @block is entered, if that ends in a taken branch. */
static u64 entry_by_branch(const struct cs_block *block)
{
	if (block->last.kind == CS_INSN_ERET)
		return 0;
	return last_insn(block) << ENTRY_SHIFT | BY_BRANCH |
	       (block->last.kind == CS_INSN_RETURN ? BY_RETURN : 0);
}

/* Count a step that has run @times. Returns how it enters the next. */
static u64 follow(struct step_counts *counts, const struct step_slot *slot, u64 times)
{
	struct cs_block *block = slot->block;
	u64 entry = slot->entry, starts[CS_ATOMS_MAX + 1], ends[CS_ATOMS_MAX + 1];
	unsigned int nr = 0;
	bool taken;

	if (entry & BY_BRANCH)
		add(counts, &counts->flat.branches, entry >> ENTRY_SHIFT, block->flat_addr, times);
	if (!entry || (entry & BY_BRANCH))
		entry = block->flat_addr << ENTRY_SHIFT | (entry & BY_RETURN);
	starts[0] = entry;

	/* With no branch that depends on the atoms, which cannot be predicted. */
	for (u32 atoms = slot->atoms;; block = block->next[atoms & 1], atoms >>= 1) {
		if (unlikely(!block->counts[TIMES_RUN]) &&
		    cs_array__add(&counts->flat.blocks, block))
			counts->err = -ENOMEM;

		taken = atoms & cs_insn__is_branch(&block->last);
		block->counts[TIMES_RUN] += times;
		block->counts[TIMES_TAKEN] += times * (taken & (atoms >= 4));
		ends[nr] = last_insn(block);
		starts[nr + 1] = (ends[nr] + block->last.displacement) << ENTRY_SHIFT;
		nr += taken;
		if (atoms < 4)
			break;
	}

	for (unsigned int i = 0; i < nr; i++)
		add(counts, &counts->flat.ranges, starts[i], ends[i], times);
	return taken ? entry_by_branch(block) : starts[nr];
}

static void count_repeats(struct step_counts *counts, const struct step_slot *slot)
{
	if (slot->count > 1)
		follow(counts, slot, slot->count - 1);
}

/*
 * The step before stands for the entry, which it nearly always decides. The entry itself is known
 * only once that step's slot has come from memory, so each look-up would have to wait for the last.
 */
static size_t first_slot(const struct logged_step *before, const struct logged_step *step,
			 unsigned int bits)
{
	u64 key = ((uintptr_t)before->block ^ (u64)before->atoms << 32) * GOLDEN_RATIO_32 ^
		  (uintptr_t)step->block ^ (u64)step->atoms << 32;

	return hash_64(key, bits);
}

static bool is_slot_for(const struct step_slot *slot, const struct logged_step *step, u64 entry)
{
	return slot->block == step->block && slot->atoms == step->atoms && slot->entry == entry &&
	       slot->count != UINT32_MAX;
}

/* Among a few slots from @first on. A new step takes the place of the one that has run least. */
static noinline struct step_slot *findnew_slot(struct step_counts *counts, size_t first,
					       const struct logged_step *step, u64 entry)
{
	struct step_slot *least = &counts->slots[first];

	for (size_t at = first + 1; least->count && at < first + WAYS; at++) {
		struct step_slot *slot = &counts->slots[at & ((1UL << counts->slot_bits) - 1)];

		if (is_slot_for(slot, step, entry))
			return slot;
		if (slot->count < least->count)
			least = slot;
	}

	count_repeats(counts, least);
	*least = (struct step_slot){ .block = step->block, .atoms = step->atoms, .entry = entry };
	least->exit = follow(counts, least, /*times=*/1);
	return least;
}

static noinline void count_stop(struct step_counts *counts, u64 entry, u64 addr)
{
	if (entry & BY_BRANCH)
		add(counts, &counts->flat.branches, entry >> ENTRY_SHIFT, addr, 1);
	else if (entry)
		add(counts, &counts->flat.ranges, entry, addr, 1);
}

void step_counts__add(struct step_counts *counts, const struct logged_step *steps, unsigned int nr)
{
	struct step_slot *slots = counts->slots;
	u64 *entries = counts->entries;
	u32 places[STEP_COUNTS_BATCH];

	/* Not sooner, so that it is done on the thread that has time for it. */
	if (!counts->is_cleared)
		memset(slots, 0, sizeof(*slots) << counts->slot_bits);
	counts->is_cleared = true;

	for (unsigned int i = 0; i < nr; i++)
		places[i] = first_slot(&steps[i - !!i], &steps[i], counts->slot_bits);

	for (unsigned int i = 0; i < nr; i++) {
		const struct logged_step *step = &steps[i];
		struct step_slot *slot = &slots[places[i]];
		u64 *entry = &entries[step->flow];

		if (i + AHEAD < nr) {
			__builtin_prefetch(&slots[places[i + AHEAD]]);
			__builtin_prefetch(&slots[places[i + AHEAD] + 1]);
		}
		if (unlikely(!step->atoms)) {
			count_stop(counts, *entry, step->stop_addr);
			*entry = 0;
			continue;
		}

		if (unlikely(!is_slot_for(slot, step, *entry)))
			slot = findnew_slot(counts, places[i], step, *entry);
		slot->count++;
		*entry = slot->exit;
	}
}

int step_counts__finish(struct step_counts *counts)
{
	const struct step_slot *end = counts->slots + (1UL << counts->slot_bits);

	for (const struct step_slot *slot = counts->slots; slot < end; slot++) {
		if (slot + AHEAD < end && slot[AHEAD].count > 1)
			__builtin_prefetch(slot[AHEAD].block);
		count_repeats(counts, slot);
	}
	return counts->err					?:
		       pair_table__settle(&counts->flat.ranges) ?:
		       pair_table__settle(&counts->flat.branches);
}
