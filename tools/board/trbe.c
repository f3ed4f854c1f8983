// SPDX-License-Identifier: GPL-2.0
#include "trbe.h"
#include "page-table.h"
#include "qemu-internals.h"
#include <glib.h>

/* Each is its op2. */
enum {
	LIMITR,
	PTR,
	BASER,
	SR,
	MAR,
	TRG = 6,
	IDR,
	NR_REGISTERS
};

#define LIMITR_ENABLE	     (1 << 0)
#define SR_FILLED	     (1 << 0)
#define SR_TRANSLATION_FAULT (0x24U << 26 | 0x7)
#define SR_STOPPED	     (1 << 17)
#define SR_WRAPPED	     (1 << 20)
#define SR_IRQ		     (1 << 22)

#define DFR0_TRACE_BUFFER 44
#define INTERRUPT	  22
#define PAGE_SIZE	  4096ULL

struct trbe {
	struct sink sink;
	struct tracer *source;
	uint64_t registers[NR_REGISTERS];
	struct page_table table;
	/* Where PTR is in memory, and how much of that page is left. */
	uint64_t physical, room;
};

static void set_status(struct trbe *trbe, uint64_t status)
{
	if ((status ^ trbe->registers[SR]) & SR_IRQ)
		qemu__set_ppi(trbe->source->cpu, INTERRUPT, status & SR_IRQ);
	trbe->registers[SR] = status;
}

static bool is_running(const struct trbe *trbe)
{
	return (trbe->registers[LIMITR] & LIMITR_ENABLE) && !(trbe->registers[SR] & SR_STOPPED);
}

/* Returns how much fitted in the page. */
static size_t store(struct trbe *trbe, const uint8_t *data, size_t size)
{
	uint64_t *regs = trbe->registers;

	if (!trbe->room) {
		if (!page_table__translate(&trbe->table, regs[PTR], &trbe->physical)) {
			set_status(trbe, SR_IRQ | SR_STOPPED | SR_TRANSLATION_FAULT);
			return 0;
		}
		trbe->room = PAGE_SIZE - regs[PTR] % PAGE_SIZE;
	}

	size = MIN(size, trbe->room);
	qemu__write_memory(trbe->physical, data, size);
	trbe->physical += size;
	trbe->room -= size;
	regs[PTR] += size;
	if (regs[PTR] == (regs[LIMITR] & -PAGE_SIZE)) {
		regs[PTR] = regs[BASER] & -PAGE_SIZE;
		set_status(trbe, SR_IRQ | SR_WRAPPED | SR_STOPPED | SR_FILLED);
	}
	return size;
}

static void take(struct sink *sink, uint8_t trace_id G_GNUC_UNUSED, struct bytes *trace)
{
	struct trbe *trbe = (struct trbe *)sink;

	for (size_t done = 0; done < trace->size && is_running(trbe);)
		done += store(trbe, trace->data + done, trace->size - done);
	trace->size = 0;
}

static uint64_t read_register(void *opaque, unsigned int encoding)
{
	const struct trbe *trbe = opaque;

	return trbe->registers[encoding % NR_REGISTERS];
}

static void write_register(void *opaque, unsigned int encoding, uint64_t value)
{
	struct trbe *trbe = opaque;
	unsigned int index = encoding % NR_REGISTERS;

	/* This stands in for the driver's TSB CSYNC, and makes a new buffer begin with a sync. */
	if (index == LIMITR) {
		tracer__break(trbe->source);
		page_table__init(&trbe->table, trbe->source->cpu);
	}

	trbe->room = 0;
	if (index == SR)
		set_status(trbe, value);
	else if (index != IDR)
		trbe->registers[index] = value;
}

struct sink *trbe__new(struct tracer *source)
{
	static const struct sysreg_ops ops = { read_register, write_register };
	struct trbe *trbe = g_new0(struct trbe, 1);

	trbe->sink.take = take;
	trbe->source = source;
	/* Buffers are aligned to 64 bytes, and their pages' flags are kept by hardware. */
	trbe->registers[IDR] = 0x26;
	for (unsigned int i = 0; i < NR_REGISTERS; i++)
		qemu__define_sysreg(source->cpu, SYSREG(3, 0, 9, 11, i), &ops, trbe);
	qemu__set_debug_feature(source->cpu, DFR0_TRACE_BUFFER, 1);
	return &trbe->sink;
}
