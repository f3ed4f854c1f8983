// SPDX-License-Identifier: GPL-2.0
#include "runs.h"
#include "util/huge.h"
#include <errno.h>

#define MIN_BITS 11
/* From here on, to clear a table costs more than to move the runs into it. */
#define LARGE_BITS 17
#define MAX_BITS   19

int cs_runs__init(struct cs_runs *runs)
{
	*runs = (struct cs_runs){
		.slots = calloc(1UL << MIN_BITS, sizeof(*runs->slots)),
		.bits = MIN_BITS,
	};
	return runs->slots ? 0 : -ENOMEM;
}

void cs_runs__exit(struct cs_runs *runs)
{
	free(runs->slots);
}

static void make_room(struct cs_runs *runs)
{
	struct cs_runs larger = { .bits = runs->bits + (runs->bits < LARGE_BITS ? 2 : 1),
				  .nr = runs->nr };

	if (larger.bits <= MAX_BITS)
		larger.slots = zalloc_huge(sizeof(*runs->slots) << larger.bits);
	if (!larger.slots) {
		memset(runs->slots, 0, sizeof(*runs->slots) << runs->bits);
		runs->nr = 0;
		return;
	}

	for (const struct cs_run *run = runs->slots; run < runs->slots + (1UL << runs->bits);
	     run++) {
		if (run->key)
			*cs_runs__slot(&larger, run->key, run->atoms) = *run;
	}
	free(runs->slots);
	*runs = larger;
}

void cs_runs__add(struct cs_runs *runs, const struct cs_run *run)
{
	struct cs_run *slot;

	if (runs->nr >= 1UL << (runs->bits - 1))
		make_room(runs);

	slot = cs_runs__slot(runs, run->key, run->atoms);
	runs->nr += !slot->key;
	*slot = *run;
}
