// SPDX-License-Identifier: GPL-2.0
/* Our engine for ETMv4 and ETE: it follows the trace's elements through the code. */
#include "engines.h"
#include "exception.h"
#include "reader.h"
#include <errno.h>
#include <linux/compiler.h>
#include <linux/err.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>

/* One more than the deepest return stack that a trace unit may have. */
#define RETURN_STACK_SIZE 16
/* The displacement of a run that ends in a taken indirect branch. */
#define RUN_INDIRECT INT32_MIN
/* A return stack gives the same atoms another meaning, so its runs have keys of their own. */
#define RUN_KEY_RETURN_STACK BIT_ULL(63)

enum position {
	/* Execution is at @pc. */
	KNOWN,
	/* After an indirect branch. Unless an address comes next, it is on the return stack. */
	AWAIT_TARGET,
	/* After an exception. With no address for a handler, execution goes on at @pc. */
	AWAIT_HANDLER,
	/* After a failed transaction. An address must come next. */
	AWAIT_ADDRESS,
	/* In a gap that has been reported. All is skipped up to an address. */
	LOST,
};

struct native {
	struct cs_decoder decoder;
	struct cs_config config;
	struct cs_code *code;
	struct cs_run *runs;
	/* What tells this decoder's runs, which are all A64, from those of others. */
	u64 run_mode;
	enum position position;
	/* Bit 0 stands for T32. */
	u64 pc;
	struct cs_context context;
	/* A CS_EVENT_RESUME is owed before the next code. */
	bool resume;
	u64 returns[RETURN_STACK_SIZE];
	unsigned int newest_return, nr_returns;
	/* Where the present call of run() puts its results. */
	struct cs_step *steps, *step, *steps_end;
	struct cs_event *event;
	struct cs_reader reader;
};

/*
 * The functions that handle an element return one of these, or a negative errno. They move the
 * reader past the element once they have finished with it, and may first use up a part.
 */
enum {
	GO_ON,
	STOP
};

static enum cs_isa current_isa(const struct native *d)
{
	if (!d->context.aarch32)
		return CS_ISA_A64;
	return d->pc & 1 ? CS_ISA_T32 : CS_ISA_A32;
}

static unsigned int current_mode(const struct native *d)
{
	return current_isa(d) | (cs_config__traces_waits(&d->config) ? CS_MODE_WAITS : 0);
}

static u64 plain_address(const struct native *d, u64 addr)
{
	return (d->context.aarch32 ? (u32)addr : addr) & ~1ULL;
}

static u64 current_ip(const struct native *d)
{
	return plain_address(d, d->pc);
}

static int emit(struct native *d, enum cs_event_type type, u64 addr, u64 value)
{
	d->event->type = type;
	d->event->addr = addr;
	d->event->value = value;
	return STOP;
}

static int gap(struct native *d, enum cs_gap cause, u64 addr)
{
	u64 reached = addr && d->position == KNOWN ? current_ip(d) : 0;

	d->position = LOST;
	d->resume = true;
	d->nr_returns = 0;
	d->event->gap = cause;
	return emit(d, CS_EVENT_GAP, addr, reached);
}

static void go_to(struct native *d, u64 pc)
{
	d->pc = pc;
	d->position = KNOWN;
}

/* Run what must come before code is read. On GO_ON, the position is either KNOWN or LOST. */
static int prepare(struct native *d)
{
	if (d->position == AWAIT_HANDLER)
		d->position = KNOWN;
	if (d->position == AWAIT_TARGET && d->nr_returns) {
		go_to(d, d->returns[d->newest_return-- % RETURN_STACK_SIZE]);
		d->nr_returns--;
	}
	if (d->position == AWAIT_TARGET && !cs_config__uses_return_stack(&d->config))
		return gap(d, CS_GAP_MISMATCH, current_ip(d));
	if (d->position == AWAIT_TARGET || d->position == AWAIT_ADDRESS)
		return gap(d, CS_GAP_NO_PATH, current_ip(d));
	if (d->context.el == CS_EL_UNKNOWN)
		d->position = LOST;
	if (d->position == LOST || !d->resume)
		return GO_ON;

	d->resume = false;
	d->event->context = d->context;
	return emit(d, CS_EVENT_RESUME, current_ip(d), 0);
}

/* Find the mapping at the PC, which is NULL if there is none. */
static int find_mapping(struct native *d, const struct cs_mapping **mapping)
{
	int err;

	*mapping = cs_space__find(d->decoder.space, current_ip(d));
	if (*mapping)
		return GO_ON;
	/* A fault may change the caller's world, so it gets the steps so far first. */
	if (d->step > d->steps)
		return STOP;

	*mapping = cs_space__resolve(d->decoder.space, current_ip(d), /*can_wait=*/true);
	err = PTR_ERR_OR_ZERO(*mapping);
	if (err)
		*mapping = NULL;
	if (!err || err == -ENOENT)
		return GO_ON;
	return err == -EAGAIN ? STOP : err;
}

/* Find the block at the PC. Unless that gives GO_ON, there is none. */
static int find_block(struct native *d, unsigned int limit, const struct cs_mapping **mapping,
		      struct cs_block **block)
{
	int ret = find_mapping(d, mapping);
	u64 ip = current_ip(d);

	if (ret != GO_ON)
		return ret;
	if (!*mapping)
		return gap(d, CS_GAP_UNREADABLE, ip);

	*block = cs_code__block(d->code, (*mapping)->image, ip - (*mapping)->start, current_mode(d),
				limit);
	if (!IS_ERR(*block))
		return GO_ON;
	return PTR_ERR(*block) == -ENOENT ? gap(d, CS_GAP_UNREADABLE, ip) : -ENOMEM;
}

static bool contradicts(const struct cs_block *block, bool atom)
{
	const struct cs_insn *last = &block->last;

	if (last->kind == CS_INSN_UNDEFINED)
		return true;
	/* Some trace units give an N atom to a branch that leads to the next instruction. */
	return !atom && cs_insn__is_branch(last) && !last->conditional &&
	       block->isa != CS_ISA_T32 && (last->indirect || last->displacement != last->size);
}

/* Move the PC over @block, which ran with @atom. */
static void pass_block(struct native *d, const struct cs_block *block, bool atom)
{
	const struct cs_insn *last = &block->last;
	u64 after = d->pc + block->size;

	d->decoder.insns += block->insns;
	if (!atom || !cs_insn__is_branch(last)) {
		d->pc = after;
		return;
	}

	if (last->kind == CS_INSN_CALL && cs_config__uses_return_stack(&d->config)) {
		d->returns[++d->newest_return % RETURN_STACK_SIZE] = after;
		d->nr_returns += d->nr_returns < RETURN_STACK_SIZE;
	}
	d->pc = after - last->size;
	d->resume |= last->kind == CS_INSN_ERET;
	if (last->indirect)
		d->position = AWAIT_TARGET;
	else
		d->pc = ((d->pc & ~1ULL) + last->displacement) | (last->target_isa == CS_ISA_T32);
}

static void step_over_block(struct native *d, const struct cs_block *block, bool atom)
{
	struct cs_step *step = d->step++;

	*step = (struct cs_step){ .block = block, .ip = current_ip(d), .atoms = 2 | atom };
	step->branches = cs_step__taken(step);
	pass_block(d, block, atom);
	step->insns = d->decoder.insns;
}

static size_t run_slot(u64 key, u32 atoms)
{
	return hash_64(key ^ (u64)atoms << 32, CS_RUN_BITS);
}

/* The block that follows @block, now that the PC is past it, if one step can hold both. */
static struct cs_block *link_block(struct native *d, const struct cs_mapping *mapping,
				   struct cs_block *block, bool atom)
{
	u64 offset = current_ip(d) - mapping->start;
	struct cs_block *next;

	if (block->next[atom] || d->position != KNOWN || offset >= mapping->size ||
	    current_isa(d) != block->isa)
		return block->next[atom];

	next = cs_code__block(d->code, mapping->image, offset, current_mode(d), 0);
	if (!IS_ERR(next) && next->takes_atom)
		block->next[atom] = next;
	return block->next[atom];
}

/* Make a step of as many of the element's atoms as will go in one, and remember it as a run. */
static int walk_atoms(struct native *d, struct cs_element *element)
{
	u32 atoms = element->atoms & ~CS_ATOMS_TARGET, left = atoms;
	bool has_target = element->atoms & CS_ATOMS_TARGET;
	unsigned int newest_return = d->newest_return, used = 0;
	u64 start = current_ip(d), insns = d->decoder.insns;
	const struct cs_mapping *mapping;
	struct cs_block *first, *block;
	struct cs_step *step;
	int ret;

	ret = find_block(d, 0, &mapping, &first);
	if (ret != GO_ON)
		return ret;
	if (contradicts(first, left & 1))
		return gap(d, CS_GAP_MISMATCH, start + first->size - first->last.size);
	if (!first->takes_atom) {
		step_over_block(d, first, false);
		return GO_ON;
	}

	step = d->step++;
	*step = (struct cs_step){ .block = first, .ip = start };
	block = first;
	do {
		bool atom = left & 1;

		step->branches += atom && cs_insn__is_branch(&block->last);
		pass_block(d, block, atom);
		left >>= 1;
		used++;
		block = left != CS_ATOMS_NONE ? link_block(d, mapping, block, atom) : NULL;
	} while (block && !contradicts(block, left & 1));
	step->atoms = (atoms & (BIT(used) - 1)) | BIT(used);
	step->insns = d->decoder.insns;

	if (left == CS_ATOMS_NONE && !d->resume && d->newest_return == newest_return &&
	    (d->position == KNOWN || has_target) && first->isa == CS_ISA_A64) {
		u64 key = cs_code__key(start + mapping->bias, 0) + d->run_mode;

		d->runs[run_slot(key, element->atoms)] = (struct cs_run){
			.key = key,
			.block = first,
			.atoms = element->atoms,
			.insns = step->insns - insns,
			.displacement = d->position == KNOWN ? (s32)(d->pc - start) : RUN_INDIRECT,
			.branches = step->branches,
		};
	}
	element->atoms = left | (element->atoms & CS_ATOMS_TARGET);
	return GO_ON;
}

/* The inner loop: take elements for as long as each is a run that has been seen before. */
static noinline void replay_runs(struct native *d)
{
	const struct cs_mapping *const *recent = d->decoder.space->recent;
	const struct cs_run *runs = d->runs;
	struct cs_element *element = d->reader.next;
	const struct cs_element *end = element +
				       min(d->reader.end - element, d->steps_end - d->step);
	struct cs_step *restrict step = d->step;
	u64 pc = d->pc, insns = d->decoder.insns, start = 0, size = 0, key_bias = 0;

	for (; element < end; element++) {
		const struct cs_run *run;
		u32 atoms = element->atoms;
		u64 key, next;

		if (unlikely(pc - start >= size)) {
			const struct cs_mapping *mapping = recent[cs_space__slot(pc)];

			start = mapping->start;
			size = mapping->size;
			key_bias = cs_code__key(mapping->bias, 0) + d->run_mode;
			if (pc - start >= size)
				break;
		}

		key = cs_code__key(pc, 0) + key_bias;
		run = &runs[run_slot(key, atoms)];
		if (unlikely(run->key != key || run->atoms != atoms))
			break;

		/*
		 * A branch here, though often mispredicted, lets the CPU start on the next look-up
		 * before this one is back from the cache.
		 */
		next = pc + run->displacement;
		if (atoms & CS_ATOMS_TARGET) {
			if (unlikely(run->displacement != RUN_INDIRECT && next != element->value))
				break;
			next = element->value;
			barrier();
		}

		insns += run->insns;
		*step++ = (struct cs_step){
			.block = run->block,
			.ip = pc,
			.insns = insns,
			.atoms = atoms & ~CS_ATOMS_TARGET,
			.branches = run->branches,
		};
		pc = next;
	}
	d->pc = pc;
	d->decoder.insns = insns;
	d->reader.next = element;
	d->step = step;
}

/* The trace says that execution is at @addr. */
static int arrive(struct native *d, u64 addr)
{
	if (d->position == KNOWN && current_ip(d) != plain_address(d, addr)) {
		d->position = LOST;
		return gap(d, CS_GAP_MISMATCH, current_ip(d));
	}

	go_to(d, addr);
	return GO_ON;
}

static int follow_flow(struct native *d, struct cs_element *element)
{
	int ret = GO_ON;

	if (cs_atoms__count(element->atoms)) {
		ret = prepare(d);
		if (ret == GO_ON && d->position == KNOWN)
			ret = walk_atoms(d, element);
		if (ret != GO_ON || (d->position != LOST && cs_atoms__count(element->atoms)))
			return ret;
	}

	if (element->atoms & CS_ATOMS_TARGET)
		ret = arrive(d, element->value);
	if (ret == GO_ON)
		d->reader.next++;
	return ret;
}

/* Step over the next piece of the straight-line code from the PC to @end. */
static int walk_towards(struct native *d, u64 end)
{
	const struct cs_mapping *mapping;
	struct cs_block *block;
	u64 ip = current_ip(d);
	int ret;

	if (end < ip)
		return gap(d, CS_GAP_MISMATCH, ip);

	ret = find_block(d, 0, &mapping, &block);
	if (ret == GO_ON && end - ip < block->size)
		ret = find_block(d, end - ip, &mapping, &block);
	if (ret != GO_ON)
		return ret;
	if (block->takes_atom || block->last.kind == CS_INSN_UNDEFINED)
		return gap(d, CS_GAP_MISMATCH, ip + block->size - block->last.size);

	step_over_block(d, block, false);
	return GO_ON;
}

static int follow_exception(struct native *d, struct cs_element *element)
{
	enum cs_exception kind = cs_exception__from_etmv4(element->info);
	const struct cs_mapping *mapping;
	u64 addr = plain_address(d, element->value);
	int ret = GO_ON;

	if (element->at_target || d->position == LOST || d->position == AWAIT_HANDLER)
		ret = arrive(d, element->value);
	if (ret == GO_ON)
		ret = prepare(d);
	if (ret != GO_ON)
		return ret;
	if (d->position == LOST) {
		d->reader.next++;
		return GO_ON;
	}
	if (current_ip(d) != addr)
		return walk_towards(d, addr);

	/* The caller will want the instruction there, and this is the time to wait for it. */
	ret = find_mapping(d, &mapping);
	if (ret != GO_ON)
		return ret;

	d->reader.next++;
	d->position = AWAIT_HANDLER;
	d->event->exception = kind;
	d->event->isa = current_isa(d);
	return emit(d, CS_EVENT_EXCEPTION, addr, 0);
}

static int follow_source(struct native *d, struct cs_element *element)
{
	u64 source = plain_address(d, element->value), last_ip;
	const struct cs_mapping *mapping;
	struct cs_block *block;
	int ret;

	if (d->position == LOST)
		go_to(d, element->value);
	ret = prepare(d);
	if (ret == GO_ON && d->position == LOST)
		d->reader.next++;
	if (ret != GO_ON || d->position == LOST)
		return ret;

	ret = find_block(d, 0, &mapping, &block);
	if (ret == GO_ON) {
		last_ip = current_ip(d) + block->size - block->last.size;
		if (last_ip > source || contradicts(block, last_ip == source))
			ret = gap(d, CS_GAP_MISMATCH, last_ip);
		else
			step_over_block(d, block, last_ip == source);
		d->reader.next += ret == GO_ON && last_ip == source;
	}
	/* After a gap, start again at the source, unless that is where the trouble is. */
	if (d->position == LOST && current_ip(d) == source)
		d->reader.next++;
	return ret;
}

/* The path of a Q element is certain only if no branch comes before its last instruction. */
static int follow_q(struct native *d, struct cs_element *element)
{
	const struct cs_mapping *mapping;
	struct cs_block *block;
	bool falls_through, certain;
	int ret = prepare(d);

	if (ret != GO_ON)
		return ret;
	if (d->position == LOST) {
		go_to(d, element->value);
		d->reader.next++;
		return GO_ON;
	}
	if (!element->info)
		return gap(d, CS_GAP_NO_PATH, current_ip(d));

	ret = find_block(d, 0, &mapping, &block);
	if (ret == GO_ON && element->info < block->insns) {
		unsigned int size = 0;

		for (u32 i = 0; i < element->info; i++)
			size += cs_insn__size(block->isa, block->code + size);
		ret = find_block(d, size, &mapping, &block);
	}
	if (ret != GO_ON)
		return ret;

	falls_through = current_ip(d) + block->size == plain_address(d, element->value) &&
			!contradicts(block, false);
	if (cs_insn__is_branch(&block->last))
		certain = element->info == block->insns;
	else
		certain = element->info > block->insns ? !contradicts(block, false) : falls_through;
	if (!certain)
		return gap(d, CS_GAP_NO_PATH, current_ip(d));

	element->info -= block->insns;
	step_over_block(d, block, block->takes_atom && !falls_through);
	if (!element->info) {
		element->type = CS_ELEMENT_FLOW;
		element->atoms = CS_ATOMS_NONE | CS_ATOMS_TARGET;
	}
	return GO_ON;
}

static void set_context(struct native *d, const struct cs_element *element)
{
	struct cs_context context = d->context;

	context.el = element->info & CS_CONTEXT_EL;
	context.aarch32 = !(element->info & CS_CONTEXT_AARCH64);
	if (element->info & CS_CONTEXT_HAS_VMID) {
		context.vmid = element->value >> 32;
		context.has_vmid = true;
	}
	if (element->info & CS_CONTEXT_HAS_ID) {
		context.context_id = element->value;
		context.has_context_id = true;
	}
	d->resume |= !cs_context__equal(&context, &d->context);
	d->context = context;
}

static int timestamp(struct native *d, u64 value)
{
	const struct cs_element *next = d->reader.next;

	d->resume |= d->position != KNOWN || next == d->reader.end ||
		     next->type != CS_ELEMENT_FLOW || !cs_atoms__count(next->atoms);
	return emit(d, CS_EVENT_TIMESTAMP, d->resume ? 0 : current_ip(d), value);
}

/* Elements that need no code. */
static int follow_marker(struct native *d, const struct cs_element *element)
{
	switch (element->type) {
	case CS_ELEMENT_CONTEXT:
		set_context(d, element);
		return GO_ON;
	case CS_ELEMENT_TIMESTAMP:
		return timestamp(d, element->value);
	case CS_ELEMENT_CYCLES:
		return emit(d, CS_EVENT_CYCLES, 0, element->value);
	case CS_ELEMENT_INSTRUMENTATION:
		return emit(d, CS_EVENT_INSTRUMENTATION, 0, element->value);
	case CS_ELEMENT_TX_START:
		return emit(d, CS_EVENT_TX_START, 0, 0);
	case CS_ELEMENT_TX_COMMIT:
		return emit(d, CS_EVENT_TX_COMMIT, 0, 0);
	case CS_ELEMENT_TX_FAIL:
		if (d->position != LOST)
			d->position = AWAIT_ADDRESS;
		return emit(d, CS_EVENT_TX_FAIL, 0, 0);
	case CS_ELEMENT_SYNC:
		d->nr_returns = 0;
		return element->info && d->position == LOST ? emit(d, CS_EVENT_TX_START, 0, 0) :
							      GO_ON;
	case CS_ELEMENT_GAP:
		/* What was lost may have held a change of context. */
		if (element->info != CS_GAP_OFF)
			d->context.el = CS_EL_UNKNOWN;
		return gap(d, element->info, 0);
	default:
		return -EINVAL;
	}
}

static int follow(struct native *d, struct cs_element *element)
{
	switch (element->type) {
	case CS_ELEMENT_FLOW:
		return follow_flow(d, element);
	case CS_ELEMENT_EXCEPTION:
		return follow_exception(d, element);
	case CS_ELEMENT_SOURCE:
		return follow_source(d, element);
	case CS_ELEMENT_Q:
		return follow_q(d, element);
	case CS_ELEMENT_END:
		return emit(d, CS_EVENT_END, 0, 0);
	default:
		d->reader.next++;
		return follow_marker(d, element);
	}
}

static int native__run(struct cs_decoder *decoder, struct cs_step *steps, int room,
		       struct cs_event *event)
{
	struct native *d = container_of(decoder, struct native, decoder);
	int ret = GO_ON;

	d->steps = d->step = steps;
	d->steps_end = steps + room;
	d->event = event;
	event->type = CS_EVENT_NONE;

	while (ret == GO_ON && d->step < d->steps_end) {
		if (d->reader.next == d->reader.end)
			cs_reader__refill(&d->reader);
		if (d->position == KNOWN && !d->resume && !d->context.aarch32)
			replay_runs(d);
		if (d->reader.next < d->reader.end && d->step < d->steps_end)
			ret = follow(d, d->reader.next);
	}
	return ret < 0 ? ret : d->step - steps;
}

static int native__start(struct cs_decoder *decoder, const struct cs_input *input)
{
	struct native *d = container_of(decoder, struct native, decoder);

	d->position = LOST;
	d->context = (struct cs_context){ .el = CS_EL_UNKNOWN };
	d->resume = true;
	d->nr_returns = 0;
	cs_reader__start(&d->reader, &d->config, input);
	return 0;
}

static int native__look_ahead(struct cs_decoder *decoder, enum cs_landmark landmark,
			      struct cs_sighting *sighting)
{
	struct native *d = container_of(decoder, struct native, decoder);

	return cs_reader__look_ahead(&d->reader, landmark, sighting);
}

static void native__delete(struct cs_decoder *decoder)
{
	free(container_of(decoder, struct native, decoder));
}

struct cs_decoder *cs_native__new(const struct cs_config *config, struct cs_code *code)
{
	static const struct cs_decoder_ops ops = {
		.start = native__start,
		.run = native__run,
		.look_ahead = native__look_ahead,
		.delete = native__delete,
	};
	struct native *d = zalloc(sizeof(*d));

	if (!d)
		return NULL;

	d->decoder.ops = &ops;
	d->config = *config;
	d->code = code;
	d->runs = cs_code__runs(code);
	d->run_mode = current_mode(d) |
		      (cs_config__uses_return_stack(config) ? RUN_KEY_RETURN_STACK : 0);
	return &d->decoder;
}
