/* SPDX-License-Identifier: GPL-2.0 */
/* The address comparators of a trace unit, and which instructions they let through. */
#ifndef __BOARD_FILTER_H
#define __BOARD_FILTER_H

#include <stdint.h>

#define NR_COMPARATORS 8

struct filter {
	struct comparator {
		uint64_t addr;
		/* A bit for each EL. */
		uint8_t excluded_levels;
	} comparators[NR_COMPARATORS];
	/* A bit for each pair of comparators: a range, with both ends in it. */
	uint8_t include, exclude;
	/* A bit for each comparator. The instructions at both are let through. */
	uint8_t start, stop;
	bool started;
};

static inline bool filter__admits_all(const struct filter *filter)
{
	return filter->started && !(filter->include | filter->exclude | filter->stop);
}

/* Would the instruction at @addr be let through? */
bool filter__admits(const struct filter *filter, unsigned int el, uint64_t addr);

/* The instructions from @addr up to @end have run. Returns the first let through, or @end. */
uint64_t filter__run(struct filter *filter, unsigned int el, uint64_t addr, uint64_t end);

#endif /* __BOARD_FILTER_H */
