// SPDX-License-Identifier: GPL-2.0
#include "runs.h"
#include "util/huge.h"
#include <errno.h>

#define MIN_BITS 12
#define MAX_BITS (CS_RUNS_INDEX_BITS + 1)
/* From here on, to clear a table costs more than to move the runs into it. */
#define LARGE_BITS 16

int cs_runs__init(struct cs_runs *runs)
{
	*runs = (struct cs_runs){
		.slots = calloc(1UL << MIN_BITS, sizeof(*runs->slots)),
		.bits = MIN_BITS,
		.list = malloc_growing(sizeof(*runs->list) << CS_RUNS_INDEX_BITS),
	};
	if (!runs->slots || !runs->list)
		return -ENOMEM;

	runs->list[0] = (struct cs_run){};
	return 0;
}

void cs_runs__exit(struct cs_runs *runs)
{
	free(runs->slots);
	free(runs->list);
}

static void give_slot(struct cs_runs *runs, size_t index)
{
	u64 hash = cs_runs__hash(runs->list[index].key, runs->list[index].atoms);
	size_t at = hash >> (64 - runs->bits);

	while (runs->slots[at])
		at = (at + 1) & ((1UL << runs->bits) - 1);
	runs->slots[at] = cs_runs__tag(hash) | index;
}

static void make_room(struct cs_runs *runs)
{
	unsigned int bits = runs->bits + (runs->bits < LARGE_BITS ? 2 : 1);
	u32 *slots = bits <= MAX_BITS ? zalloc_huge(sizeof(*slots) << bits) : NULL;

	if (!slots) {
		memset(runs->slots, 0, sizeof(*runs->slots) << runs->bits);
		runs->nr = 0;
		return;
	}

	free(runs->slots);
	runs->slots = slots;
	runs->bits = bits;
	for (size_t i = 1; i <= runs->nr; i++)
		give_slot(runs, i);
}

void cs_runs__add(struct cs_runs *runs, const struct cs_run *run)
{
	if (cs_runs__find(runs, run->key, run->atoms))
		return;
	if (runs->nr + 1 >= 1UL << (runs->bits - 1))
		make_room(runs);

	runs->list[++runs->nr] = *run;
	give_slot(runs, runs->nr);
}
