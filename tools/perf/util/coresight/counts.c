// SPDX-License-Identifier: GPL-2.0
/*
 * What a step adds to the counts depends only on its blocks and on how it was entered. So a table
 * counts steps, and a step is taken apart only when it has to leave that. Until the end,
 * addresses are the decoder's flat ones.
 */
#include "counts.h"
#include "input.h"
#include "util/cs-etm/observer.h"
#include "util/cs-etm/stream.h"
#include "util/huge.h"

/*
 * An entry is an address, above these flags. Without BY_BRANCH, a range is going on that began there.
 * It is 0 after a gap or an exception.
 */
#define BY_BRANCH   1
#define BY_RETURN   2
#define ENTRY_SHIFT 2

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

/* What is kept in a block's counts, as it is at hand there. */
enum {
	TIMES_RUN,
	/* To the next block of the same step. */
	TIMES_TAKEN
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
	/* A range's start is as an entry. */
	struct pair_table ranges, branches;
	/* Those that have counts. */
	CS_ARRAY(const struct cs_block *) blocks;
	bool with_blocks;
	struct binaries *binaries;
};

static void add(struct counts *counts, struct pair_table *table, u64 first, u64 second, u64 times)
{
	if (times && pair_table__add(table, first, second, times))
		counts->observer.error = -ENOMEM;
}

static u64 last_insn(const struct cs_block *block)
{
	return block->flat_addr + block->size - block->last.size;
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
		add(counts, &counts->branches, entry >> ENTRY_SHIFT, block->flat_addr, times);

	for (u32 atoms = slot->atoms; atoms > 1; block = block->next[atoms & 1], atoms >>= 1) {
		if (!entry || (entry & BY_BRANCH))
			entry = block->flat_addr << ENTRY_SHIFT | (entry & BY_RETURN);
		if (times && !block->counts[TIMES_RUN] && cs_array__add(&counts->blocks, block))
			counts->observer.error = -ENOMEM;
		if (times)
			block->counts[TIMES_RUN] += times;
		if (!(atoms & 1) || !cs_insn__is_branch(&block->last))
			continue;

		add(counts, &counts->ranges, entry, last_insn(block), times);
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
 * The step before stands for the entry, which it nearly always decides. The entry itself is known only
 * once that step's slot has come from memory, so each look-up would have to wait for the last.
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

		add(counts, &counts->branches, entry >> ENTRY_SHIFT,
		    mapping ? addr + mapping->bias : 0, 1);
	} else if (entry) {
		struct cs_step step = last_step(flow);

		while (cs_step__advance(&step))
			;
		add(counts, &counts->ranges, entry, last_insn(step.block), 1);
	}
}

/* For giving the flat counts to the binaries. */
struct dealer {
	const struct cs_images *images;
	/* One for each image. */
	struct binary_view *views;
	int err;
};

struct place {
	/* NULL if it is in none that is wanted. */
	struct binary *binary;
	u64 addr;
};

static struct place place_of(const struct dealer *dealer, u64 flat_addr)
{
	size_t index = cs_images__index(dealer->images, flat_addr);
	const struct binary_view *view = &dealer->views[index];
	u64 addr = flat_addr && view->binary ? binary_view__address(view, flat_addr) :
					       BINARY_OUTSIDE;
	const struct cs_dso_image *image = dealer->images->list.items[index];

	if (addr == BINARY_OUTSIDE)
		return (struct place){ NULL, addr };
	view->binary->load_bias = image->start + (flat_addr - image->image.base) - addr;
	return (struct place){ view->binary, addr };
}

static void give(struct dealer *dealer, struct binary *binary, enum binary_list list, u64 first,
		 u64 second, u64 count)
{
	if (binary &&
	    cs_array__add(&binary->lists[list].list, (struct pair){ first, second, count }))
		dealer->err = -ENOMEM;
}

static void deal_range(struct dealer *dealer, const struct pair *range)
{
	enum binary_list list = range->first & BY_RETURN ? BINARY_REENTERED_RANGES : BINARY_RANGES;
	struct place start = place_of(dealer, range->first >> ENTRY_SHIFT);
	struct place end = place_of(dealer, range->second);
	const struct cs_image *before, *after;

	if (start.binary == end.binary && start.addr <= end.addr) {
		give(dealer, start.binary, list, start.addr, end.addr, range->count);
		return;
	}

	/* The code has run off the end of one image and into the next. */
	before = &dealer->images->list
			  .items[cs_images__index(dealer->images, range->first >> ENTRY_SHIFT)]
			  ->image;
	after = &dealer->images->list.items[cs_images__index(dealer->images, range->second)]->image;
	give(dealer, start.binary, list, start.addr,
	     start.addr + (before->base + before->size - 4 - (range->first >> ENTRY_SHIFT)),
	     range->count);
	give(dealer, end.binary, BINARY_REENTERED_RANGES, end.addr - (range->second - after->base),
	     end.addr, range->count);
}

static void deal_branch(struct dealer *dealer, const struct pair *branch)
{
	struct place from = place_of(dealer, branch->first), to = place_of(dealer, branch->second);

	if (from.binary == to.binary) {
		give(dealer, from.binary, BINARY_BRANCHES, from.addr, to.addr, branch->count);
		return;
	}
	give(dealer, from.binary, BINARY_BRANCHES, from.addr, BINARY_OUTSIDE, branch->count);
	give(dealer, to.binary, BINARY_BRANCHES, BINARY_OUTSIDE, to.addr, branch->count);
}

static void deal_block(struct dealer *dealer, const struct cs_block *block, bool with_blocks)
{
	struct place start = with_blocks ? place_of(dealer, block->flat_addr) : (struct place){};

	give(dealer, start.binary, BINARY_BLOCKS, start.addr, block->size,
	     block->counts[TIMES_RUN]);
	if (block->counts[TIMES_TAKEN])
		deal_branch(dealer, &(struct pair){ last_insn(block), block->next[1]->flat_addr,
						    block->counts[TIMES_TAKEN] });
}

static void deal_all(struct dealer *dealer, const struct pair_table *table,
		     void (*deal)(struct dealer *, const struct pair *))
{
	for (size_t i = 0; !dealer->err && i < table->nr_slots; i++) {
		if (table->slots[i].count)
			deal(dealer, &table->slots[i]);
	}
}

static void end(struct cs_observer *observer, const struct cs_stage *stage)
{
	struct counts *counts = container_of(observer, struct counts, observer);
	const struct cs_images *images = &stage->world.images;
	struct dealer dealer = {
		.images = images,
		.views = calloc(images->list.nr + 1, sizeof(*dealer.views)),
	};

	empty_slots(counts);
	dealer.err = dealer.views ? observer->error : -ENOMEM;
	for (size_t i = 0; !dealer.err && i < images->list.nr; i++)
		dealer.err = binaries__view(counts->binaries, images->list.items[i],
					    &dealer.views[i]);
	deal_all(&dealer, &counts->ranges, deal_range);
	deal_all(&dealer, &counts->branches, deal_branch);
	for (size_t i = 0; !dealer.err && i < counts->blocks.nr; i++)
		deal_block(&dealer, counts->blocks.items[i], counts->with_blocks);
	free(dealer.views);
	observer->error = dealer.err;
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
	free(counts.ranges.slots);
	free(counts.branches.slots);
	free(counts.blocks.items);
	return err ?: binaries__sort(binaries);
}
