/* SPDX-License-Identifier: GPL-2.0 */
/* The kernel's half of the address space, which TRBE uses even while the CPU is at EL0. */
#ifndef __BOARD_PAGE_TABLE_H
#define __BOARD_PAGE_TABLE_H

#include <stdint.h>

struct page_table {
	uint64_t root;
	unsigned int address_bits, page_bits;
};

/* Take the table that @cpu, which is running the kernel, has now. */
void page_table__init(struct page_table *table, unsigned int cpu);

/* False if @addr is not mapped. Permissions are not checked. */
bool page_table__translate(const struct page_table *table, uint64_t addr, uint64_t *physical);

#endif /* __BOARD_PAGE_TABLE_H */
