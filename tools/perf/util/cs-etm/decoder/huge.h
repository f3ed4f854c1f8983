/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __CS_ETM_DECODER_HUGE_H
#define __CS_ETM_DECODER_HUGE_H

#include <linux/sizes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

/*
 * For a table that is read all over, where small pages would cost a fault each and then TLB misses.
 * @size is a multiple of 2 MB. Returns NULL if out of memory.
 */
static inline void *cs_zalloc_huge(size_t size)
{
	void *table = aligned_alloc(SZ_2M, size);

	if (!table)
		return NULL;
	madvise(table, size, MADV_HUGEPAGE);
	return memset(table, 0, size);
}

#endif /* __CS_ETM_DECODER_HUGE_H */
