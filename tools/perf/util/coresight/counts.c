// SPDX-License-Identifier: GPL-2.0
/*
 * What a step adds to the counts depends only on its blocks and on how it was entered. So a table
 * counts steps, and a step is taken apart only when it has to leave that. Until the end,
 * addresses are the decoder's flat ones.
 */
#include "counts.h"
#include "flat-counts.h"
#include "input.h"
#include "util/cs-etm/observer.h"
#include "util/cs-etm/stream.h"
#include "util/huge.h"

#define MIN_SLOT_BITS  11
#define MAX_SLOT_BITS  18
#define BYTES_PER_SLOT 64
#define WAYS	       4
#define AHEAD	       16

/* What is kept in a flow's notes. */
enum {
	NEXT_ENTRY,
	LAST_BLOCK,
	LAST_ATOMS
};

struct step_slot {
	const struct cs_block *block;
	u64 entry, exit;
	u32 atoms, count;
};

struct counts {
	struct cs_observer observer;
	struct step_slot *slots;
	unsigned int slot_bits;
	struct flat_counts flat;
	bool with_blocks;
	struct binaries *binaries;
};

static void add(struct counts *counts, struct pair_table *table, u64 first, u64 second, u64 times)
{
	if (times && pair_table__add(table, first, second, times))
		counts->observer.error = -ENOMEM;
}

/* How the code after @block is entered, if that ends in a taken branch. */
static u64 entry_by_branch(const struct cs_block *block)
{
	if (block->last.kind == CS_INSN_ERET)
		return 0;
	return last_insn(block) << ENTRY_SHIFT | BY_BRANCH |
	       (block->last.kind == CS_INSN_RETURN ? BY_RETURN : 0);
}

/* Count a step that has run @times, which may be none. Returns how it enters the next. */
static __always_inline u64 follow(struct counts *counts, const struct step_slot *slot, u64 times)
{
	struct cs_block *block = (struct cs_block *)slot->block;
	u64 entry = slot->entry;

	if (entry & BY_BRANCH)
		add(counts, &counts->flat.branches, entry >> ENTRY_SHIFT, block->flat_addr, times);

	for (u32 atoms = slot->atoms; atoms > 1; block = block->next[atoms & 1], atoms >>= 1) {
		if (!entry || (entry & BY_BRANCH))
			entry = block->flat_addr << ENTRY_SHIFT | (entry & BY_RETURN);
		if (times && !block->counts[TIMES_RUN] &&
		    cs_array__add(&counts->flat.blocks, block))
			counts->observer.error = -ENOMEM;
		if (times)
			block->counts[TIMES_RUN] += times;
		if (!(atoms & 1) || !cs_insn__is_branch(&block->last))
			continue;

		add(counts, &counts->flat.ranges, entry, last_insn(block), times);
		if (times && atoms >= 4)
			block->counts[TIMES_TAKEN] += times;
		entry = entry_by_branch(block);
	}
	return entry;
}

static noinline void empty_slot(struct counts *counts, struct step_slot *slot)
{
	follow(counts, slot, slot->count);
	slot->count = 0;
}

static void empty_slots(struct counts *counts)
{
	const struct step_slot *end = counts->slots + (1UL << counts->slot_bits);

	for (struct step_slot *slot = counts->slots; slot < end; slot++) {
		if (slot + AHEAD < end)
			__builtin_prefetch(slot[AHEAD].block);
		if (slot->count)
			empty_slot(counts, slot);
	}
}

/* To clear a large table takes longer than to decode a small trace. */
static void begin(struct cs_observer *observer, const struct cs_stage *stage __maybe_unused,
		  const struct cs_chunks *chunks __maybe_unused,
		  const struct cs_fragments *fragments)
{
	struct counts *counts = container_of(observer, struct counts, observer);
	u64 bytes = 0;

	cs_array__for_each(fragment, &fragments->list)
		bytes += fragment->size;
	counts->slot_bits = MIN_SLOT_BITS;
	while (counts->slot_bits < MAX_SLOT_BITS && bytes > (u64)BYTES_PER_SLOT
								    << counts->slot_bits)
		counts->slot_bits++;

	counts->slots = zalloc_huge(sizeof(*counts->slots) << counts->slot_bits);
	if (!counts->slots)
		observer->error = -ENOMEM;
}

/*
 * The step before stands for the entry, which it nearly always decides. The entry itself is known
 * only once that step's slot has come from memory, so each look-up would have to wait for the last.
 */
static size_t first_slot(const struct cs_step *before, const struct cs_step *step,
			 unsigned int bits)
{
	u64 key = ((uintptr_t)before->block ^ (u64)before->atoms << 32) * GOLDEN_RATIO_32 ^
		  (uintptr_t)step->block ^ (u64)step->atoms << 32;

	return hash_64(key, bits);
}

static bool is_slot_for(const struct step_slot *slot, const struct cs_step *step, u64 entry)
{
	return slot->block == step->block && slot->atoms == step->atoms && slot->entry == entry &&
	       slot->count != UINT32_MAX;
}

/* Among a few slots from @first on. A new step takes the place of the one that has run least. */
static noinline struct step_slot *findnew_slot(struct counts *counts, size_t first,
					       const struct cs_step *step, u64 entry)
{
	struct step_slot *least = &counts->slots[first];

	for (size_t at = first + 1; least->count && at < first + WAYS; at++) {
		struct step_slot *slot = &counts->slots[at & ((1UL << counts->slot_bits) - 1)];

		if (is_slot_for(slot, step, entry))
			return slot;
		if (slot->count < least->count)
			least = slot;
	}

	if (least->count)
		empty_slot(counts, least);
	*least = (struct step_slot){ .block = step->block, .atoms = step->atoms, .entry = entry };
	least->exit = follow(counts, least, /*times=*/0);
	return least;
}

static struct cs_step last_step(const struct cs_flow *flow)
{
	return (struct cs_step){ .block = (void *)(uintptr_t)flow->notes[LAST_BLOCK],
				 .atoms = flow->notes[LAST_ATOMS] };
}

static void ran(struct cs_observer *observer, struct cs_flow *flow, const struct cs_step *steps,
		unsigned int nr)
{
	struct counts *counts = container_of(observer, struct counts, observer);
	const struct cs_step last = last_step(flow), *before = &last;
	u64 entry = flow->notes[NEXT_ENTRY];
	struct step_slot *slots = counts->slots;
	u32 places[CS_FLOW_STEPS];

	for (unsigned int i = 0; i < nr; before = &steps[i++])
		places[i] = first_slot(before, &steps[i], counts->slot_bits);

	for (unsigned int i = 0; i < nr; i++) {
		const struct cs_step *step = &steps[i];
		struct step_slot *slot = &slots[places[i]];

		__builtin_prefetch(&slots[places[min(i + AHEAD, nr - 1)]]);
		if (unlikely(!is_slot_for(slot, step, entry)))
			slot = findnew_slot(counts, places[i], step, entry);
		slot->count++;
		entry = slot->exit;
	}
	flow->notes[NEXT_ENTRY] = entry;
	flow->notes[LAST_BLOCK] = (uintptr_t)steps[nr - 1].block;
	flow->notes[LAST_ATOMS] = steps[nr - 1].atoms;
}

static void stopped(struct cs_observer *observer, struct cs_flow *flow, u64 addr,
		    const struct cs_edge *exception __maybe_unused)
{
	struct counts *counts = container_of(observer, struct counts, observer);
	u64 entry = flow->notes[NEXT_ENTRY];

	flow->notes[NEXT_ENTRY] = 0;
	if (entry & BY_BRANCH) {
		const struct cs_mapping *mapping =
			addr ? cs_space__find(flow->runner.leader->space, addr) : NULL;

		add(counts, &counts->flat.branches, entry >> ENTRY_SHIFT,
		    mapping ? addr + mapping->bias : 0, 1);
	} else if (entry) {
		struct cs_step step = last_step(flow);

		while (cs_step__advance(&step))
			;
		add(counts, &counts->flat.ranges, entry, last_insn(step.block), 1);
	}
}

static void end(struct cs_observer *observer, const struct cs_stage *stage)
{
	struct counts *counts = container_of(observer, struct counts, observer);

	empty_slots(counts);
	if (!observer->error)
		observer->error = flat_counts__deal(&counts->flat, &stage->world.images,
						    counts->with_blocks, counts->binaries);
}

int counts__gather(const struct input *input, const char *path, bool with_blocks,
		   struct binaries *binaries)
{
	struct counts counts = {
		.observer = { .begin = begin, .ran = ran, .stopped = stopped, .end = end },
		.with_blocks = with_blocks,
		.binaries = binaries,
	};
	int err = input__decode(input, path, &counts.observer);

	free(counts.slots);
	free(counts.flat.ranges.slots);
	free(counts.flat.branches.slots);
	free(counts.flat.blocks.items);
	return err ?: binaries__sort(binaries);
}
