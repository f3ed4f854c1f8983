// SPDX-License-Identifier: GPL-2.0
#include "page-table.h"
#include "qemu-internals.h"
#include <glib.h>

#define ENTRY_VALID (1 << 0)
#define ENTRY_TABLE (1 << 1)

static uint64_t low_bits(uint64_t value, unsigned int count)
{
	return value & ((1ULL << count) - 1);
}

/* The address in a register or an entry, which is aligned to @bits. */
static uint64_t address_in(uint64_t value, unsigned int bits)
{
	return low_bits(value, 48) >> bits << bits;
}

void page_table__init(struct page_table *table, unsigned int cpu)
{
	static const uint8_t granule_bits[] = { 12, 14, 12, 16 };
	unsigned int el = qemu__el(cpu);
	uint64_t control = qemu__read_sysreg(cpu, TCR_ELx(el));

	table->root = address_in(qemu__read_sysreg(cpu, TTBR1_ELx(el)), 3);
	table->address_bits = CLAMP(64 - (control >> 16 & 0x3f), 25, 52);
	table->page_bits = granule_bits[control >> 30 & 3];
}

bool page_table__translate(const struct page_table *table, uint64_t addr, uint64_t *physical)
{
	unsigned int stride = table->page_bits - 3;
	unsigned int shift = table->page_bits;
	uint64_t next = table->root, entry;

	while (shift + stride < table->address_bits)
		shift += stride;

	for (addr = low_bits(addr, table->address_bits);; shift -= stride) {
		qemu__read_memory(next + (addr >> shift) * sizeof(entry), &entry, sizeof(entry));
		entry = GUINT64_FROM_LE(entry);
		addr = low_bits(addr, shift);
		if (!(entry & ENTRY_VALID))
			return false;
		if (shift == table->page_bits || !(entry & ENTRY_TABLE))
			break;
		next = address_in(entry, table->page_bits);
	}
	*physical = address_in(entry, shift) | addr;
	return true;
}
