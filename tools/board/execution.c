// SPDX-License-Identifier: GPL-2.0
/*
 * A branch is always the last of its block. Generated code notes that it was reached, and the next
 * block's callback, which knows where it led, reports it. A block that is left in the middle, by a
 * fault or to be restarted, so reports nothing.
 */
#include "execution.h"
#include "qemu-internals.h"
#include <qemu-plugin.h>

#define INSN_SIZE	  4
#define VECTOR_SIZE	  0x80
#define VECTOR_TABLE_SIZE 0x800

/* Which blocks call back. */
enum interest {
	NO_BLOCKS,
	ERET_BLOCKS,
	ALL_BLOCKS
};

/*
 * A note of a branch. It has no address, as QEMU runs a block wherever its page is mapped: only the
 * branch's kind, and above that the size of its block.
 */
#define NOTE_VALID	(1 << 7)
#define NOTE_KIND_MASK	(NOTE_VALID - 1)
#define NOTE_SIZE_SHIFT 8

/* What generated code uses, apart from other CPUs' cache lines. */
struct scores {
	uint64_t interest;
	uint64_t note;
	uint8_t padding[112];
};

enum slot_state {
	SLOT_EMPTY,
	SLOT_SKIPPING,
	SLOT_STARTING,
	SLOT_ACTIVE
};

static struct cpu {
	struct slot {
		enum slot_state state;
		const struct observer *observer;
		void *opaque;
	} slots[NR_OBSERVERS];
	struct scores *scores;
	/* Some slot is skipping or starting. */
	bool waiting;
	/* The block that is being entered ends in an ERET. */
	bool at_eret;
	/* Of the block that ran last. */
	uint8_t el;
	uint64_t block;
	uint64_t cycles;
} __attribute__((aligned(64))) cpus[MAX_CPUS];

static struct qemu_plugin_scoreboard *scoreboard;

#define for_each_slot(slot, c) \
	for ((slot) = (c)->slots; (slot) < (c)->slots + NR_OBSERVERS; (slot)++)

static void set_state(struct cpu *c, struct slot *changed, enum slot_state state)
{
	static const enum interest interests[] = {
		[SLOT_EMPTY] = NO_BLOCKS,
		[SLOT_SKIPPING] = ERET_BLOCKS,
		[SLOT_STARTING] = ALL_BLOCKS,
		[SLOT_ACTIVE] = ALL_BLOCKS,
	};
	struct slot *slot;

	changed->state = state;
	c->waiting = false;
	c->scores->interest = NO_BLOCKS;
	for_each_slot(slot, c) {
		c->waiting |= slot->state == SLOT_SKIPPING || slot->state == SLOT_STARTING;
		c->scores->interest = MAX(c->scores->interest, interests[slot->state]);
	}
}

void execution__observe(unsigned int cpu, enum observer_slot slot, const struct observer *observer,
			void *opaque)
{
	struct cpu *c = &cpus[cpu];

	c->scores = qemu_plugin_scoreboard_find(scoreboard, cpu);
	c->slots[slot].observer = observer;
	c->slots[slot].opaque = opaque;
	set_state(c, &c->slots[slot], observer ? SLOT_STARTING : SLOT_EMPTY);
}

void execution__skip_to_eret(unsigned int cpu, enum observer_slot slot)
{
	struct cpu *c = &cpus[cpu];

	if (!c->at_eret)
		set_state(c, &c->slots[slot], SLOT_SKIPPING);
}

uint64_t execution__cycles(unsigned int cpu)
{
	return cpus[cpu].cycles;
}

static uint64_t noted_address(const struct cpu *c, uint64_t note)
{
	return c->block + (note >> NOTE_SIZE_SHIFT) - INSN_SIZE;
}

static inline void report_branch(struct cpu *c, uint64_t note, uint64_t to, unsigned int to_el)
{
	struct branch branch = {
		.from = noted_address(c, note),
		.to = to,
		.kind = note & NOTE_KIND_MASK,
		.from_el = c->el,
		.to_el = to_el,
	};
	struct slot *slot;

	branch.taken = branch.kind == BRANCH_CONDITIONAL ? to != branch.from + INSN_SIZE :
							   branch.kind != BRANCH_ISB;
	for_each_slot(slot, c) {
		if (slot->state == SLOT_ACTIVE)
			slot->observer->branch(slot->opaque, &branch);
	}
}

static enum etm_exception synchronous_type(uint64_t syndrome)
{
	switch (syndrome >> 26 & 0x3f) {
	case 0x11 ... 0x13:
	case 0x15 ... 0x17:
		return ETM_EXCEPTION_CALL;
	case 0x20 ... 0x21:
		return ETM_EXCEPTION_INSN_ABORT;
	case 0x22:
	case 0x26:
		return ETM_EXCEPTION_ALIGNMENT;
	case 0x24 ... 0x25:
		return ETM_EXCEPTION_DATA_ABORT;
	case 0x30 ... 0x33:
	case 0x38:
	case 0x3c:
		return ETM_EXCEPTION_BREAKPOINT;
	case 0x34 ... 0x35:
		return ETM_EXCEPTION_WATCHPOINT;
	default:
		return ETM_EXCEPTION_TRAP;
	}
}

static enum etm_exception exception_type(unsigned int cpu, uint64_t vector, unsigned int el)
{
	static const enum etm_exception asynchronous[] = {
		ETM_EXCEPTION_IRQ,
		ETM_EXCEPTION_FIQ,
		ETM_EXCEPTION_SERROR,
	};
	unsigned int entry = vector / VECTOR_SIZE % 4;

	return entry ? asynchronous[entry - 1] :
		       synchronous_type(qemu__read_sysreg(cpu, ESR_ELx(el)));
}

/* A trap, as when a pointer fails authentication, or a single step that was due already. */
static bool comes_before_insn(unsigned int cpu, const struct exception *exception)
{
	uint64_t syndrome;

	if (exception->type != ETM_EXCEPTION_BREAKPOINT)
		return exception->type == ETM_EXCEPTION_TRAP;

	syndrome = qemu__read_sysreg(cpu, ESR_ELx(exception->to_el));
	return (syndrome >> 26 & 0x3e) == 0x32 && !(syndrome >> 24 & 1);
}

static void report_exception(unsigned int cpu, uint64_t note, uint64_t vector, unsigned int el)
{
	struct cpu *c = &cpus[cpu];
	struct exception exception = {
		.return_addr = qemu__read_sysreg(cpu, ELR_ELx(el)),
		.vector = vector,
		.type = exception_type(cpu, vector, el),
		.from_el = qemu__read_sysreg(cpu, SPSR_ELx(el)) >> 2 & 3,
		.to_el = el,
	};
	struct slot *slot;

	if (note && (exception.return_addr != noted_address(c, note) ||
		     !comes_before_insn(cpu, &exception)))
		report_branch(c, note, exception.return_addr, exception.from_el);

	for_each_slot(slot, c) {
		if (slot->state == SLOT_ACTIVE)
			slot->observer->exception(slot->opaque, &exception);
	}
}

/* VBAR is read every time, as KPTI switches it. */
static bool is_vector(unsigned int cpu, uint64_t pc, unsigned int el)
{
	return el && !(pc % VECTOR_SIZE) &&
	       pc - qemu__read_sysreg(cpu, VBAR_ELx(el)) < VECTOR_TABLE_SIZE;
}

static void start_observers(struct cpu *c)
{
	struct slot *slot;

	for_each_slot(slot, c) {
		if (slot->state != SLOT_STARTING && (slot->state != SLOT_SKIPPING || !c->at_eret))
			continue;
		set_state(c, slot, SLOT_ACTIVE);
		if (slot->observer->start)
			slot->observer->start(slot->opaque, c->block, c->el);
	}
}

/* @data is the note that this block will leave, which has its size even if it has no branch. */
static void enter_block(unsigned int cpu, void *data)
{
	struct cpu *c = &cpus[cpu];
	uint64_t next_note = (uintptr_t)data;
	uint64_t note = c->scores->note;
	uint64_t pc = qemu__pc(cpu);
	unsigned int el = qemu__el(cpu);

	/* After blocks that did not call back, the note is stale, but then no slot is active. */
	c->scores->note = 0;
	c->at_eret = (next_note & NOTE_KIND_MASK) == BRANCH_ERET;
	if (is_vector(cpu, pc, el))
		report_exception(cpu, note, pc, el);
	else if (note)
		report_branch(c, note, pc, el);

	c->block = pc;
	c->el = el;
	if (c->waiting)
		start_observers(c);
	c->cycles += (next_note >> NOTE_SIZE_SHIFT) / INSN_SIZE;
}

/* The low bits of the note for @opcode, or 0. */
static unsigned int classify(uint32_t opcode)
{
	static const struct {
		uint32_t mask, value;
		enum branch_kind kind;
	} patterns[] = {
		{ 0xff000000, 0x54000000, BRANCH_CONDITIONAL },	  /* B.cond, BC.cond */
		{ 0x7c000000, 0x34000000, BRANCH_CONDITIONAL },	  /* CBZ, CBNZ, TBZ, TBNZ */
		{ 0xfc000000, 0x14000000, BRANCH_DIRECT },	  /* B */
		{ 0xfc000000, 0x94000000, BRANCH_CALL },	  /* BL */
		{ 0xfefff000, 0xd61f0000, BRANCH_INDIRECT },	  /* BR, BRAA and so on */
		{ 0xfefff000, 0xd63f0000, BRANCH_INDIRECT_CALL }, /* BLR, BLRAA and so on */
		{ 0xfffff000, 0xd65f0000, BRANCH_RETURN },	  /* RET, RETAA, RETAB */
		{ 0xfffff000, 0xd69f0000, BRANCH_ERET },	  /* ERET, ERETAA, ERETAB */
		{ 0xfffff0ff, 0xd50330df, BRANCH_ISB },
	};

	for (size_t i = 0; i < G_N_ELEMENTS(patterns); i++) {
		if ((opcode & patterns[i].mask) == patterns[i].value)
			return NOTE_VALID | patterns[i].kind;
	}
	return 0;
}

void execution__translate(struct qemu_plugin_tb *tb)
{
	size_t nr_insns = qemu_plugin_tb_n_insns(tb);
	struct qemu_plugin_insn *last = qemu_plugin_tb_get_insn(tb, nr_insns - 1);
	uint32_t opcode = 0;
	uintptr_t note;

	qemu_plugin_insn_data(last, &opcode, sizeof(opcode));
	note = nr_insns * INSN_SIZE << NOTE_SIZE_SHIFT | classify(GUINT32_FROM_LE(opcode));

	qemu_plugin_register_vcpu_tb_exec_cond_cb(
		tb, enter_block, QEMU_PLUGIN_CB_R_REGS, QEMU_PLUGIN_COND_GE,
		qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct scores, interest),
		(note & NOTE_KIND_MASK) == BRANCH_ERET ? ERET_BLOCKS : ALL_BLOCKS, (void *)note);
	if (note & NOTE_VALID)
		qemu_plugin_register_vcpu_insn_exec_inline_per_vcpu(
			last, QEMU_PLUGIN_INLINE_STORE_U64,
			qemu_plugin_scoreboard_u64_in_struct(scoreboard, struct scores, note),
			note);
}

void execution__init(void)
{
	scoreboard = qemu_plugin_scoreboard_new(sizeof(struct scores));
}
