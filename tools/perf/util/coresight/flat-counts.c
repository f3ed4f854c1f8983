// SPDX-License-Identifier: GPL-2.0
#include "flat-counts.h"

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
	bool ends_narrow;

	if (start.binary == end.binary && start.addr <= end.addr) {
		give(dealer, start.binary, list, start.addr, end.addr, range->count);
		return;
	}

	/* The code has run off the end of one image and into the next. */
	before = &dealer->images->list
			  .items[cs_images__index(dealer->images, range->first >> ENTRY_SHIFT)]
			  ->image;
	after = &dealer->images->list.items[cs_images__index(dealer->images, range->second)]->image;
	ends_narrow = cs_code__isa_at(dealer->images->code, before, before->size - 2) == CS_ISA_T32;
	give(dealer, start.binary, list, start.addr,
	     start.addr + (before->base + before->size - (ends_narrow ? 2 : 4) -
			   (range->first >> ENTRY_SHIFT)),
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

int flat_counts__deal(const struct flat_counts *counts, const struct cs_images *images,
		      bool with_blocks, struct binaries *binaries)
{
	struct dealer dealer = {
		.images = images,
		.views = calloc(images->list.nr + 1, sizeof(*dealer.views)),
	};

	if (!dealer.views)
		return -ENOMEM;

	for (size_t i = 0; !dealer.err && i < images->list.nr; i++)
		dealer.err = binaries__view(binaries, images->list.items[i], &dealer.views[i]);
	deal_all(&dealer, &counts->ranges, deal_range);
	deal_all(&dealer, &counts->branches, deal_branch);
	for (size_t i = 0; !dealer.err && i < counts->blocks.nr; i++)
		deal_block(&dealer, counts->blocks.items[i], with_blocks);
	free(dealer.views);
	return dealer.err;
}
