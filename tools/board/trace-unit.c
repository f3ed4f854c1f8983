// SPDX-License-Identifier: GPL-2.0
#include "trace-unit.h"
#include "component.h"
#include <glib.h>

#define PRGCTLR	    0x004
#define STATR	    0x00c
#define CONFIGR	    0x010
#define TSCTLR	    0x030
#define SYNCPR	    0x034
#define CCCTLR	    0x038
#define TRACEIDR    0x040
#define VICTLR	    0x080
#define VIIECTLR    0x084
#define VISSCTLR    0x088
#define CNTRLDVR(n) (0x140 + 4 * (n))
#define IDR8	    0x180
#define IDR(n)	    (0x1e0 + 4 * (n))
#define RSCTLR(n)   (0x200 + 4 * (n))
#define OSLSR	    0x304
#define PDSR	    0x314
#define ACVR(n)	    (0x400 + 8 * (n))
#define ACATR(n)    (0x480 + 8 * (n))
#define CIDCCTLR0   0x680
#define VMIDCCTLR1  0x68c

#define PRGCTLR_ENABLE	     (1 << 0)
#define STATR_IDLE	     3
#define CONFIGR_BROADCAST    (1 << 3)
#define CONFIGR_CYCLES	     (1 << 4)
#define CONFIGR_CONTEXT_ID   (1 << 6)
#define CONFIGR_VMID	     (1 << 7)
#define CONFIGR_TIMESTAMPS   (1 << 11)
#define CONFIGR_RETURN_STACK (1 << 12)
#define VICTLR_STARTED	     (1 << 9)
#define RESOURCE_COUNTERS    2
#define MIN_CYCLE_THRESHOLD  4

#define TRFCR_EL1	  SYSREG(3, 0, 1, 2, 1)
#define TRFCR_EL2	  SYSREG(3, 4, 1, 2, 1)
#define TRFCR_EL12	  SYSREG(3, 5, 1, 2, 1)
#define TRFCR_USER	  (1 << 0)
#define TRFCR_KERNEL	  (1 << 1)
#define DFR0_TRACE	  4
#define DFR0_TRACE_FILTER 40

struct trace_unit {
	struct tracer tracer;
	struct component component;
	uint64_t trfcr, guest_trfcr;
};

/* Of the events that can ask for a timestamp, only a counter that counts cycles is modelled. */
static uint32_t timestamp_period(const struct component *c)
{
	unsigned int selector = REG(c, TSCTLR) & 0x1f;
	uint32_t resource = REG(c, RSCTLR(selector));
	unsigned int counters = resource & 0xf;

	if (selector < 2 || (resource >> 16 & 0xf) != RESOURCE_COUNTERS || !counters)
		return 0;
	return (REG(c, CNTRLDVR(__builtin_ctz(counters))) & 0xffff) + 1;
}

static void latch_filter(struct filter *filter, const struct component *c)
{
	const unsigned int pairs = (1 << NR_COMPARATORS / 2) - 1;

	for (unsigned int i = 0; i < NR_COMPARATORS; i++) {
		filter->comparators[i].addr = component__read_pair(c, ACVR(i));
		filter->comparators[i].excluded_levels = REG(c, ACATR(i)) >> 12 & 7;
	}
	filter->include = REG(c, VIIECTLR) & pairs;
	filter->exclude = REG(c, VIIECTLR) >> 16 & pairs;
	filter->start = REG(c, VISSCTLR);
	filter->stop = REG(c, VISSCTLR) >> 16;
	filter->started = REG(c, VICTLR) & VICTLR_STARTED;
}

static void enable(struct trace_unit *unit)
{
	struct component *c = &unit->component;
	struct tracer *t = &unit->tracer;
	uint32_t config = REG(c, CONFIGR);
	unsigned int sync_bits = REG(c, SYNCPR) & 0x1f;

	t->trace_id = REG(c, TRACEIDR) & 0x7f;
	t->excluded_levels = REG(c, VICTLR) >> 20 & 7;
	t->timestamps = config & CONFIGR_TIMESTAMPS;
	t->timestamp_period = timestamp_period(c);
	t->etm.branch_broadcast = config & CONFIGR_BROADCAST;
	t->etm.return_stack = config & CONFIGR_RETURN_STACK;
	t->etm.sync_period = sync_bits ? (size_t)1 << sync_bits : 0;
	t->etm.context.has_context_id = config & CONFIGR_CONTEXT_ID;
	t->etm.context.has_vmid = config & CONFIGR_VMID;
	t->etm.packets.cycle_threshold = config & CONFIGR_CYCLES ?
						 MAX(REG(c, CCCTLR) & 0xfff, MIN_CYCLE_THRESHOLD) :
						 0;
	latch_filter(&t->filter, c);

	REG(c, STATR) = 0;
	tracer__enable(t);
}

static void disable(struct trace_unit *unit)
{
	struct component *c = &unit->component;

	tracer__disable(&unit->tracer);
	/* The driver carries this over to where the thread runs next. */
	REG(c, VICTLR) &= ~VICTLR_STARTED;
	REG(c, VICTLR) |= unit->tracer.filter.started ? VICTLR_STARTED : 0;
	REG(c, STATR) = STATR_IDLE;
}

static uint32_t read_register(void *opaque, unsigned int offset)
{
	const struct trace_unit *unit = opaque;

	return REG(&unit->component, offset);
}

static void write_register(void *opaque, unsigned int offset, uint32_t value)
{
	struct trace_unit *unit = opaque;

	if (offset == STATR || offset == OSLSR || offset == PDSR ||
	    (offset >= IDR8 && offset <= IDR(7)))
		return;

	if (offset == PRGCTLR && ((value ^ REG(&unit->component, PRGCTLR)) & PRGCTLR_ENABLE)) {
		if (value & PRGCTLR_ENABLE)
			enable(unit);
		else
			disable(unit);
	}
	component__write(&unit->component, offset, value);
}

static unsigned int encoding_at(unsigned int offset)
{
	unsigned int index = offset / 4;

	return SYSREG(2, 1, index >> 7, index & 15, index >> 4 & 7);
}

static unsigned int offset_of(unsigned int encoding)
{
	return 4 * ((encoding & 7 << 7) | (encoding & 7) << 4 | (encoding >> 3 & 15));
}

/* The comparators are 64 bits wide. */
static bool is_pair(unsigned int offset)
{
	return offset >= ACVR(0) && offset < CIDCCTLR0;
}

static uint64_t read_sysreg(void *opaque, unsigned int encoding)
{
	const struct trace_unit *unit = opaque;
	unsigned int offset = offset_of(encoding);

	return is_pair(offset) ? component__read_pair(&unit->component, offset) :
				 REG(&unit->component, offset);
}

static void write_sysreg(void *opaque, unsigned int encoding, uint64_t value)
{
	unsigned int offset = offset_of(encoding);

	write_register(opaque, offset, value);
	if (is_pair(offset))
		write_register(opaque, offset + 4, value >> 32);
}

static uint64_t read_trfcr(void *opaque, unsigned int encoding)
{
	const struct trace_unit *unit = opaque;

	return encoding == TRFCR_EL12 ? unit->guest_trfcr : unit->trfcr;
}

/* There are no guests, so the kernel's register, at EL1 or EL2, is the only one with an effect. */
static void write_trfcr(void *opaque, unsigned int encoding, uint64_t value)
{
	const unsigned int user = 1 << 0, kernel = 1 << 1 | 1 << 2;
	struct trace_unit *unit = opaque;

	if (encoding == TRFCR_EL12) {
		unit->guest_trfcr = value;
		return;
	}
	unit->trfcr = value;
	tracer__allow(&unit->tracer,
		      (value & TRFCR_USER ? user : 0) | (value & TRFCR_KERNEL ? kernel : 0));
}

static struct trace_unit *new_unit(unsigned int cpu)
{
	static const struct sysreg_ops trfcr_ops = { read_trfcr, write_trfcr };
	struct trace_unit *unit = g_new0(struct trace_unit, 1);
	struct component *c = &unit->component;

	unit->tracer.cpu = cpu;
	unit->tracer.etm.packets.vmid_bytes = 4;

	/* Neoverse N1's, as a source of processor trace. */
	component__init(c, 0x000bbd0c, 0x13);
	/* 64-bit timestamps, return stack, cycle counts that commit nothing, branch broadcast. */
	REG(c, IDR(0)) = 0x28000ea1;
	/* 64-bit addresses, 32-bit context IDs and VMIDs, and CONTEXTIDR_EL2 as the VMID. */
	REG(c, IDR(2)) = 0x20001088;
	REG(c, IDR(3)) = 0x0d7b0000 | MIN_CYCLE_THRESHOLD;
	/* The driver needs resource selectors and a counter to ask for timestamps. */
	REG(c, IDR(4)) = 0x11170000 | NR_COMPARATORS / 2;
	REG(c, IDR(5)) = 0x28c7081e;
	REG(c, STATR) = STATR_IDLE;
	REG(c, CS_AUTHSTATUS) = 0xcc;

	/* Only with FEAT_TRF does the driver vouch that timestamps are the kernel's counter. */
	qemu__set_debug_feature(cpu, DFR0_TRACE_FILTER, 1);
	qemu__define_sysreg(cpu, TRFCR_EL1, &trfcr_ops, unit);
	qemu__define_sysreg(cpu, TRFCR_EL2, &trfcr_ops, unit);
	qemu__define_sysreg(cpu, TRFCR_EL12, &trfcr_ops, unit);
	return unit;
}

struct tracer *trace_unit__new_etm(unsigned int cpu, uint64_t addr)
{
	static const struct device_ops ops = { read_register, write_register };
	struct trace_unit *unit = new_unit(cpu);
	struct component *c = &unit->component;

	/* ETMv4.4, the first with FEAT_TRF. It is powered, and has an OS lock that is open. */
	REG(c, CS_DEVARCH) = 0x47744a13;
	REG(c, IDR(1)) = 0x4100f440;
	REG(c, OSLSR) = 0x8;
	REG(c, PDSR) = 1;
	qemu__map_device(addr, &ops, unit);
	return &unit->tracer;
}

struct tracer *trace_unit__new_ete(unsigned int cpu)
{
	static const struct sysreg_ops ops = { read_sysreg, write_sysreg };
	struct trace_unit *unit = new_unit(cpu);
	struct component *c = &unit->component;

	/* ETE 1.0, which is under the CPU's OS lock. */
	REG(c, CS_DEVARCH) = 0x47705a13;
	REG(c, IDR(1)) = 0x4100fff0;
	REG(c, OSLSR) = 0x10;
	unit->tracer.etm.packets.ete = true;

	qemu__set_debug_feature(cpu, DFR0_TRACE, 1);
	for (unsigned int offset = 0; offset < DEVICE_SIZE; offset += is_pair(offset) ? 8 : 4) {
		if (offset <= VMIDCCTLR1 || offset >= CS_CLAIMSET)
			qemu__define_sysreg(cpu, encoding_at(offset), &ops, unit);
	}
	return &unit->tracer;
}
