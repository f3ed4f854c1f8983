// SPDX-License-Identifier: GPL-2.0
#include "etr.h"
#include "component.h"
#include "formatter.h"
#include <glib.h>

#define RSZ   0x004
#define STS   0x00c
#define RRP   0x014
#define RWP   0x018
#define CTL   0x020
#define RRPHI 0x038
#define RWPHI 0x03c
#define DBA   0x118
#define FFCR  0x304

#define STS_FULL	   (1 << 0)
#define STS_READY	   (1 << 2)
#define STS_MEMORY_ERROR   (1 << 5)
#define CTL_CAPTURE	   (1 << 0)
#define FFCR_FLUSH	   (1 << 6)
#define FFCR_STOP_ON_FLUSH (1 << 12)

struct etr {
	struct sink sink;
	/* For all below. It is taken inside QEMU's big lock, and never the other way round. */
	GMutex lock;
	struct component component;
	struct formatter formatter;
	bool running;
	uint64_t base, size, offset;
};

static void store_frames(struct etr *etr)
{
	struct bytes *frames = &etr->formatter.out;

	for (size_t done = 0; done < frames->size;) {
		size_t size = MIN(frames->size - done, etr->size - etr->offset);

		qemu__write_memory(etr->base + etr->offset, frames->data + done, size);
		done += size;
		etr->offset += size;
		if (etr->offset == etr->size) {
			etr->offset = 0;
			REG(&etr->component, STS) |= STS_FULL;
		}
	}
	frames->size = 0;
}

static void take(struct sink *sink, uint8_t trace_id, struct bytes *trace)
{
	struct etr *etr = (struct etr *)sink;

	g_mutex_lock(&etr->lock);
	if (etr->running) {
		formatter__take(&etr->formatter, trace_id, trace);
		store_frames(etr);
	}
	g_mutex_unlock(&etr->lock);
	trace->size = 0;
}

static void start(struct etr *etr)
{
	etr->base = component__read_pair(&etr->component, DBA);
	etr->size = REG(&etr->component, RSZ) * 4ULL;
	etr->offset = 0;
	etr->running = etr->size && qemu__is_ram(etr->base) &&
		       qemu__is_ram(etr->base + etr->size - 1);
	REG(&etr->component, STS) = etr->running ? 0 : STS_MEMORY_ERROR | STS_READY;
}

static void flush(struct etr *etr, bool stop)
{
	if (!etr->running)
		return;

	formatter__flush(&etr->formatter);
	store_frames(etr);
	if (stop) {
		etr->running = false;
		REG(&etr->component, STS) |= STS_READY;
	}
}

static uint32_t read_register(void *opaque, unsigned int offset)
{
	struct etr *etr = opaque;
	uint64_t newest, oldest;
	uint32_t value;

	g_mutex_lock(&etr->lock);
	newest = etr->base + etr->offset;
	oldest = REG(&etr->component, STS) & STS_FULL ? newest : etr->base;
	REG(&etr->component, RWP) = newest;
	REG(&etr->component, RWPHI) = newest >> 32;
	REG(&etr->component, RRP) = oldest;
	REG(&etr->component, RRPHI) = oldest >> 32;
	value = REG(&etr->component, offset);
	g_mutex_unlock(&etr->lock);
	return value;
}

static void write_register(void *opaque, unsigned int offset, uint32_t value)
{
	struct etr *etr = opaque;

	g_mutex_lock(&etr->lock);
	if (offset == CTL && !(value & CTL_CAPTURE)) {
		flush(etr, true);
	} else if (offset == CTL && !etr->running) {
		/* After an AUX pause, the driver restarts it without disabling it first. */
		start(etr);
	} else if (offset == FFCR && (value & FFCR_FLUSH)) {
		flush(etr, value & FFCR_STOP_ON_FLUSH);
		value &= ~FFCR_FLUSH;
	}
	if (offset != STS)
		component__write(&etr->component, offset, value);
	g_mutex_unlock(&etr->lock);
}

struct sink *etr__new(uint64_t addr)
{
	static const struct device_ops ops = { read_register, write_register };
	struct etr *etr = g_new0(struct etr, 1);

	etr->sink.take = take;
	g_mutex_init(&etr->lock);
	/* The SoC-600's, as a buffer sink. */
	component__init(&etr->component, 0x000bb9e8, 0x21);
	/* An ETR with a 64-bit bus, 40-bit addresses and no scatter-gather. */
	REG(&etr->component, CS_DEVID) = 0x01510340;
	/* Non-secure debug is allowed. */
	REG(&etr->component, CS_AUTHSTATUS) = 0xf;
	REG(&etr->component, STS) = STS_READY;
	qemu__map_device(addr, &ops, etr);
	return &etr->sink;
}
