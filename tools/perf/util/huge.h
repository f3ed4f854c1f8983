/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_HUGE_H
#define __PERF_HUGE_H

#include <linux/sizes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/*
 * For memory that is read all over, where small pages would cost a fault each and then TLB misses.
 * A small @size is not worth clearing a huge page for. Returns NULL if out of memory.
 */
static inline void *malloc_huge(size_t size)
{
	size_t rounded = (size + SZ_2M - 1) & -(size_t)SZ_2M;
	void *memory;

	if (size < SZ_1M)
		return malloc(size);

	memory = aligned_alloc(SZ_2M, rounded);
	if (memory)
		madvise(memory, rounded, MADV_HUGEPAGE);
	return memory;
}

static inline void *zalloc_huge(size_t size)
{
	void *memory = malloc_huge(size);

	return memory ? memset(memory, 0, size) : NULL;
}

/* The same for memory that is used from its start on, and perhaps only a little. */
static inline void *malloc_growing(size_t size)
{
	char *memory = aligned_alloc(SZ_64K, size);

	if (memory && size > SZ_1M)
		madvise(memory + SZ_1M, size - SZ_1M, MADV_HUGEPAGE);
	return memory;
}

#endif /* __PERF_HUGE_H */
