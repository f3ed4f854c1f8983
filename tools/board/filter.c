// SPDX-License-Identifier: GPL-2.0
#include "filter.h"

static bool applies(const struct comparator *comparator, unsigned int el)
{
	return !(comparator->excluded_levels >> el & 1);
}

static bool is_at(const struct filter *filter, unsigned int points, unsigned int el, uint64_t addr)
{
	for (; points; points &= points - 1) {
		const struct comparator *point = &filter->comparators[__builtin_ctz(points)];

		if (point->addr == addr && applies(point, el))
			return true;
	}
	return false;
}

static bool is_in(const struct filter *filter, unsigned int ranges, unsigned int el, uint64_t addr)
{
	for (; ranges; ranges &= ranges - 1) {
		const struct comparator *pair = &filter->comparators[2 * __builtin_ctz(ranges)];

		if (addr >= pair[0].addr && addr <= pair[1].addr && applies(pair, el))
			return true;
	}
	return false;
}

bool filter__admits(const struct filter *filter, unsigned int el, uint64_t addr)
{
	return filter->started && (!filter->include || is_in(filter, filter->include, el, addr)) &&
	       !is_in(filter, filter->exclude, el, addr);
}

uint64_t filter__run(struct filter *filter, unsigned int el, uint64_t addr, uint64_t end)
{
	uint64_t first = end;

	for (; addr < end; addr += 4) {
		if (is_at(filter, filter->start, el, addr))
			filter->started = true;
		if (first == end && filter__admits(filter, el, addr))
			first = addr;
		if (is_at(filter, filter->stop, el, addr))
			filter->started = false;
	}
	return first;
}
