// SPDX-License-Identifier: GPL-2.0
#include "brbe.h"
#include "execution.h"
#include "pmu.h"
#include "qemu-internals.h"
#include <glib.h>

#define RECORDS	     64
#define BANK_RECORDS 32

#define BRBCR_EL1   SYSREG(2, 1, 9, 0, 0)
#define BRBCR_EL2   SYSREG(2, 4, 9, 0, 0)
#define BRBCR_EL12  SYSREG(2, 5, 9, 0, 0)
#define BRBFCR_EL1  SYSREG(2, 1, 9, 0, 1)
#define BRBIDR0_EL1 SYSREG(2, 1, 9, 2, 0)
#define BRB_IALL    SYSREG(1, 1, 7, 2, 4)

#define DFR0_BRBE_SHIFT 52
#define HCR_TGE		(1ULL << 27)
#define HCR_E2H		(1ULL << 34)
#define IDR0_CC_20_BIT	(5 << 12)

#define CR_E0BRE     (1 << 0)
#define CR_EXBRE     (1 << 1)
#define CR_CC	     (1 << 3)
#define CR_FZP	     (1 << 8)
#define CR_ERTN	     (1 << 22)
#define CR_EXCEPTION (1 << 23)

#define FCR_PAUSED     (1 << 7)
#define FCR_EXCLUDE    (1 << 16)
#define FCR_BANK_SHIFT 28

#define INF_TARGET_VALID (1 << 0)
#define INF_SOURCE_VALID (1 << 1)
#define INF_EL_SHIFT	 6
#define INF_TYPE_SHIFT	 8
#define INF_CC_SHIFT	 32
#define INF_CC_OVERFLOW	 0x3fffULL
#define INF_CC_UNKNOWN	 (1ULL << 46)

/* For each kind of branch, BRBINF.TYPE and the bit of BRBFCR that selects it. */
static const struct {
	uint8_t type, filter_bit;
} branch_types[] = {
	[BRANCH_DIRECT] = { 0, 17 }, [BRANCH_INDIRECT] = { 1, 18 },
	[BRANCH_CALL] = { 2, 21 },   [BRANCH_INDIRECT_CALL] = { 3, 20 },
	[BRANCH_RETURN] = { 5, 19 }, [BRANCH_CONDITIONAL] = { 8, 22 },
};

#define TYPE_ERET 7
/* The low bits are the number that a trace unit gives the exception. */
#define TYPE_EXCEPTION 0x20

/* The registers of a record, in the order of their encodings. */
enum {
	BRBINF,
	BRBSRC,
	BRBTGT,
	NR_FIELDS
};

struct brbe {
	unsigned int cpu;
	uint64_t cr_el1, cr_el2, fcr;
	/* A bit for each exception level that is not prohibited. */
	unsigned int levels;

	uint64_t records[RECORDS][NR_FIELDS];
	unsigned int newest, nr_records;

	/* When the newest record was made, if recording has gone on since with no break. */
	uint64_t cycles;
	bool cycles_known;
} __attribute__((aligned(64)));

static struct brbe buffers[MAX_CPUS];

static uint64_t control_of(const struct brbe *brbe, unsigned int el)
{
	return el == 2 ? brbe->cr_el2 : brbe->cr_el1;
}

static void update_levels(struct brbe *brbe)
{
	unsigned int kernel_el = qemu__read_sysreg(brbe->cpu, HCR_EL2) & HCR_TGE ? 2 : 1;

	brbe->levels = control_of(brbe, kernel_el) & CR_E0BRE ? 1 : 0;
	for (unsigned int el = 1; el <= 2; el++) {
		if (control_of(brbe, el) & CR_EXBRE)
			brbe->levels |= 1 << el;
	}
}

static bool allowed(const struct brbe *brbe, unsigned int el)
{
	return brbe->levels & 1 << el;
}

/* BRBINF's cycle count is a float with an 8-bit mantissa, from a 20-bit counter. */
static uint64_t encode_cycles(uint64_t cycles)
{
	uint64_t exponent = 0;

	if (cycles >> 20)
		return INF_CC_OVERFLOW;
	for (; cycles >= 0x200; cycles >>= 1)
		exponent++;
	/* A leading one in bit 8 is implied, and adds the last step to the exponent. */
	return (exponent << 8) + cycles;
}

static uint64_t take_cycles(struct brbe *brbe)
{
	uint64_t now = execution__cycles(brbe->cpu), elapsed = now - brbe->cycles;
	bool known = brbe->cycles_known && (brbe->cr_el1 & brbe->cr_el2 & CR_CC);

	brbe->cycles = now;
	brbe->cycles_known = true;
	return known ? encode_cycles(elapsed) << INF_CC_SHIFT : INF_CC_UNKNOWN;
}

/* An end of the branch that is at a prohibited level is left out. */
static void record(struct brbe *brbe, unsigned int type, uint64_t from, unsigned int from_el,
		   uint64_t to, unsigned int to_el)
{
	bool source = allowed(brbe, from_el), target = allowed(brbe, to_el);
	uint64_t *fields;

	if (!source && !target)
		return;

	brbe->newest = (brbe->newest + 1) % RECORDS;
	if (brbe->nr_records < RECORDS)
		brbe->nr_records++;

	fields = brbe->records[brbe->newest];
	fields[BRBSRC] = source ? from : 0;
	fields[BRBTGT] = target ? to : 0;
	fields[BRBINF] = type << INF_TYPE_SHIFT | take_cycles(brbe);
	if (source)
		fields[BRBINF] |= INF_SOURCE_VALID;
	if (target)
		fields[BRBINF] |= INF_TARGET_VALID | to_el << INF_EL_SHIFT;
}

/* Time at a prohibited level must not show in the next record. */
static void enter(struct brbe *brbe, unsigned int el)
{
	if (!allowed(brbe, el))
		brbe->cycles_known = false;
}

static bool selected(const struct brbe *brbe, enum branch_kind kind)
{
	bool matches = brbe->fcr >> branch_types[kind].filter_bit & 1;

	return brbe->fcr & FCR_EXCLUDE ? !matches : matches;
}

/*
 * Pauses if a counter has overflowed, and says so. BRBCR_EL2.FZP is for counters that a hypervisor
 * keeps to itself, of which Linux has none.
 */
static bool freeze(struct brbe *brbe, unsigned int from_el, unsigned int to_el)
{
	if (!(brbe->cr_el1 & CR_FZP) || !pmu__event_overflowed(brbe->cpu))
		return false;
	if (!allowed(brbe, from_el) && !allowed(brbe, to_el))
		return false;

	brbe->fcr |= FCR_PAUSED;
	execution__observe(brbe->cpu, OBSERVER_BRBE, NULL, NULL);
	return true;
}

static void on_branch(void *opaque, const struct branch *b)
{
	struct brbe *brbe = opaque;

	/* HCR_EL2.TGE may have changed since EL0 last ran. */
	if (b->kind == BRANCH_ERET && b->from_el == 2)
		update_levels(brbe);
	if (freeze(brbe, b->from_el, b->to_el))
		return;

	if (b->kind == BRANCH_ERET) {
		if (control_of(brbe, b->from_el) & CR_ERTN)
			record(brbe, TYPE_ERET, b->from, b->from_el, b->to, b->to_el);
		enter(brbe, b->to_el);
	} else if (b->taken && selected(brbe, b->kind)) {
		record(brbe, branch_types[b->kind].type, b->from, b->from_el, b->to, b->to_el);
	}
}

static void on_exception(void *opaque, const struct exception *e)
{
	struct brbe *brbe = opaque;
	unsigned int type = TYPE_EXCEPTION | e->type;

	if (freeze(brbe, e->from_el, e->to_el))
		return;
	if (control_of(brbe, e->to_el) & CR_EXCEPTION)
		record(brbe, type, e->return_addr, e->from_el, e->vector, e->to_el);
	enter(brbe, e->to_el);
}

static const struct observer observer = { .branch = on_branch, .exception = on_exception };

/* Act on a change to the controls. */
static void update(struct brbe *brbe)
{
	bool enabled = (brbe->cr_el1 | brbe->cr_el2) & (CR_E0BRE | CR_EXBRE);
	bool recording = enabled && !(brbe->fcr & FCR_PAUSED);

	update_levels(brbe);
	brbe->cycles_known = false;
	execution__observe(brbe->cpu, OBSERVER_BRBE, recording ? &observer : NULL, brbe);
}

static uint64_t *control_register(struct brbe *brbe, unsigned int encoding)
{
	switch (encoding) {
	case BRBFCR_EL1:
		return &brbe->fcr;
	case BRBCR_EL2:
		return &brbe->cr_el2;
	case BRBCR_EL12:
		return &brbe->cr_el1;
	default:
		/* With VHE, the kernel's name for BRBCR_EL2 is BRBCR_EL1. */
		if (qemu__el(brbe->cpu) == 2 && (qemu__read_sysreg(brbe->cpu, HCR_EL2) & HCR_E2H))
			return &brbe->cr_el2;
		return &brbe->cr_el1;
	}
}

static uint64_t read_control(void *opaque, unsigned int encoding)
{
	return *control_register(opaque, encoding);
}

static void write_control(void *opaque, unsigned int encoding, uint64_t value)
{
	*control_register(opaque, encoding) = value;
	update(opaque);
}

/* CRm has the low four bits of the index. op2 has the fifth, above the field. */
static unsigned int record_encoding(unsigned int index, unsigned int field)
{
	return SYSREG(2, 1, 8, index % 16, index / 16 * 4 + field);
}

static uint64_t read_record(void *opaque, unsigned int encoding)
{
	const struct brbe *brbe = opaque;
	unsigned int crm = encoding >> 3 & 15, op2 = encoding & 7;
	unsigned int bank = brbe->fcr >> FCR_BANK_SHIFT & 3;
	unsigned int age = bank * BANK_RECORDS + op2 / 4 * 16 + crm;

	if (age >= brbe->nr_records)
		return 0;
	return brbe->records[(brbe->newest + RECORDS - age) % RECORDS][op2 % 4];
}

static uint64_t read_id(void *opaque G_GNUC_UNUSED, unsigned int encoding G_GNUC_UNUSED)
{
	return IDR0_CC_20_BIT | RECORDS;
}

static void invalidate(void *opaque, unsigned int encoding G_GNUC_UNUSED,
		       uint64_t value G_GNUC_UNUSED)
{
	struct brbe *brbe = opaque;

	brbe->nr_records = 0;
	brbe->cycles_known = false;
}

void brbe__create(unsigned int cpu)
{
	static const struct sysreg_ops control_ops = { read_control, write_control };
	static const struct sysreg_ops record_ops = { .read = read_record };
	static const struct sysreg_ops id_ops = { .read = read_id };
	static const struct sysreg_ops invalidate_ops = { .write = invalidate };
	struct brbe *brbe = &buffers[cpu];

	/* On a CPU without EL2 nothing writes BRBCR_EL2, which must then forbid nothing. */
	*brbe = (struct brbe){ .cpu = cpu, .cr_el2 = CR_CC };

	qemu__set_debug_feature(cpu, DFR0_BRBE_SHIFT, 1);
	qemu__define_sysreg(cpu, BRBIDR0_EL1, &id_ops, brbe);
	qemu__define_sysreg(cpu, BRBCR_EL1, &control_ops, brbe);
	qemu__define_sysreg(cpu, BRBCR_EL2, &control_ops, brbe);
	qemu__define_sysreg(cpu, BRBCR_EL12, &control_ops, brbe);
	qemu__define_sysreg(cpu, BRBFCR_EL1, &control_ops, brbe);
	qemu__define_sysreg(cpu, BRB_IALL, &invalidate_ops, brbe);
	for (unsigned int index = 0; index < BANK_RECORDS; index++) {
		for (unsigned int field = 0; field < NR_FIELDS; field++)
			qemu__define_sysreg(cpu, record_encoding(index, field), &record_ops, brbe);
	}
}
