// SPDX-License-Identifier: GPL-2.0
/* Our engine: it follows the trace's elements through the code. */
#include "engines.h"
#include "walk.h"
#include <errno.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>

/* A return stack gives the same atoms another meaning, so its runs have keys of their own. */
#define RUN_KEY_RETURN_STACK BIT_ULL(63)

static void go_to(struct native *d, u64 pc)
{
	d->pc = pc;
	d->position = KNOWN;
}

static void take_return(struct native *d)
{
	/* PTM looks at its stack before a call goes on it. */
	unsigned int kept = d->is_calling && d->config.protocol == CS_PROTOCOL_PTM;
	u64 *taken = &d->returns[(d->newest_return - kept) % RETURN_STACK_SIZE];

	if (d->nr_returns <= kept)
		return;

	go_to(d, *taken);
	*taken = d->returns[d->newest_return-- % RETURN_STACK_SIZE];
	d->nr_returns--;
}

/* Run what must come before code is read. On GO_ON, the position is either KNOWN or LOST. */
static int prepare(struct native *d)
{
	if (d->position == AWAIT_HANDLER)
		d->position = KNOWN;
	if (d->position == AWAIT_TARGET)
		take_return(d);
	if (d->position == AWAIT_TARGET && !cs_config__uses_return_stack(&d->config))
		return gap(d, CS_GAP_MISMATCH, current_ip(d));
	if (d->position == AWAIT_TARGET || d->position == AWAIT_ADDRESS)
		return gap(d, CS_GAP_NO_PATH, current_ip(d));
	if (!d->has_context)
		d->position = LOST;
	return d->position == LOST || !d->resume ? GO_ON : resume(d);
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

/* Find the block at the PC, or its first @insns instructions if it has more. */
static int find_insns(struct native *d, unsigned int insns, struct cs_block **block)
{
	const struct cs_mapping *mapping;
	int ret = cs_walk__find_block(d, 0, &mapping, block);
	unsigned int size = 0;

	if (ret != GO_ON || insns >= (*block)->insns)
		return ret;

	while (insns--)
		size += cs_insn__size((*block)->isa, (*block)->code + size);
	return cs_walk__find_block(d, size, &mapping, block);
}

/* As cs_walk__atoms(), for ETMv3. */
static int walk_insn_atoms(struct native *d, struct cs_element *element)
{
	u32 atoms = element->atoms & ~CS_ATOMS_TARGET;
	struct cs_block *block;
	int ret = find_insns(d, cs_atoms__count(atoms), &block);
	bool atom;

	if (ret != GO_ON)
		return ret;

	atom = block->takes_atom && (atoms >> (block->insns - 1) & 1);
	if (contradicts(block, atom))
		return gap(d, CS_GAP_MISMATCH, current_ip(d) + block->size - block->last.size);

	cs_walk__block(d, block, atom);
	element->atoms = atoms >> block->insns | (element->atoms & CS_ATOMS_TARGET);
	return GO_ON;
}

static int follow_flow(struct native *d, struct cs_element *element)
{
	int ret = GO_ON;

	if (cs_atoms__count(element->atoms)) {
		ret = prepare(d);
		if (ret == GO_ON && d->position == KNOWN)
			ret = d->config.protocol == CS_PROTOCOL_ETMV3 ?
				      walk_insn_atoms(d, element) :
				      cs_walk__atoms(d, element);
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
static int walk_towards(struct native *d, u64 end, enum cs_exception kind)
{
	const struct cs_mapping *mapping;
	struct cs_block *block;
	u64 ip = current_ip(d);
	bool lacks_call;
	int ret;

	if (end < ip)
		return gap(d, CS_GAP_MISMATCH, ip);

	ret = cs_walk__find_block(d, 0, &mapping, &block);
	if (ret == GO_ON && end - ip < block->size)
		ret = cs_walk__find_block(d, end - ip, &mapping, &block);
	if (ret != GO_ON)
		return ret;

	lacks_call = kind == CS_EXCEPTION_CALL && ip + block->size == end &&
		     block->isa == CS_ISA_A64 && block->last.kind != CS_INSN_SVC &&
		     block->last.kind != CS_INSN_HVC;
	if (block->takes_atom || block->last.kind == CS_INSN_UNDEFINED || lacks_call)
		return gap(d, CS_GAP_MISMATCH, ip + block->size - block->last.size);

	cs_walk__block(d, block, false);
	return GO_ON;
}

static int follow_exception(struct native *d, struct cs_element *element)
{
	enum cs_exception kind = cs_exception__from_etmv4(element->info);
	const struct cs_mapping *mapping;
	u64 addr = plain_address(d, element->value);
	bool is_at_pc = element->value == CS_EXCEPTION_AT_PC;
	int ret = GO_ON;

	if (!is_at_pc &&
	    (element->at_target || d->position == LOST || d->position == AWAIT_HANDLER))
		ret = arrive(d, element->value);
	if (ret == GO_ON)
		ret = prepare(d);
	if (ret != GO_ON)
		return ret;
	if (d->position == LOST) {
		d->reader.next++;
		return GO_ON;
	}
	if (!is_at_pc && current_ip(d) != addr)
		return walk_towards(d, addr, kind);

	/* The caller will want the instruction there, and this is the time to wait for it. */
	ret = cs_walk__find_mapping(d, &mapping);
	if (ret != GO_ON)
		return ret;

	d->reader.next++;
	return take_exception(d, element);
}

static int follow_progress(struct native *d, const struct cs_element *element)
{
	u64 addr = plain_address(d, element->value);
	struct cs_block *block;
	int ret = prepare(d);

	if (ret != GO_ON)
		return ret;
	if (d->position == KNOWN && current_ip(d) != addr)
		return walk_towards(d, addr, CS_EXCEPTION_FAULT);

	if (d->position == KNOWN) {
		ret = find_insns(d, 1, &block);
		if (ret != GO_ON)
			return ret;
		cs_walk__block(d, block, block->takes_atom);
	}
	d->reader.next++;
	return GO_ON;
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

	ret = cs_walk__find_block(d, 0, &mapping, &block);
	if (ret == GO_ON) {
		last_ip = current_ip(d) + block->size - block->last.size;
		if (last_ip > source || contradicts(block, last_ip == source))
			ret = gap(d, CS_GAP_MISMATCH, last_ip);
		else
			cs_walk__block(d, block, last_ip == source);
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

	ret = find_insns(d, element->info, &block);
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
	cs_walk__block(d, block, block->takes_atom && !falls_through);
	if (!element->info) {
		element->type = CS_ELEMENT_FLOW;
		element->atoms = CS_ATOMS_NONE | CS_ATOMS_TARGET;
	}
	return GO_ON;
}

static void set_context(struct native *d, const struct cs_element *element)
{
	struct cs_context context = d->context;

	context.el = cs_config__is_v7(&d->config) ? CS_EL_UNKNOWN : element->info & CS_CONTEXT_EL;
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
	d->has_context = true;
}

static int timestamp(struct native *d, u64 value)
{
	const struct cs_element *next = d->reader.next;

	d->resume |= d->position != KNOWN || next == d->reader.end ||
		     next->type != CS_ELEMENT_FLOW || !cs_element__has_atoms(next);
	d->decoder.timestamp = value;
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
		/* What was passed over is a gap, so this address takes the timestamp after it. */
		if (d->config.quick > 1 && d->position != LOST)
			return gap(d, CS_GAP_OFF, 0);
		return element->info && d->position == LOST ? emit(d, CS_EVENT_TX_START, 0, 0) :
							      GO_ON;
	case CS_ELEMENT_GAP:
		if (d->config.quick > 1 && element->info == CS_GAP_OFF)
			return GO_ON;
		/* What was lost may have held a change of context. */
		if (element->info != CS_GAP_OFF && element->info != CS_GAP_NO_PATH)
			d->has_context = false;
		return gap(d, element->info, 0);
	default:
		return -EINVAL;
	}
}

static int follow(struct native *d, struct cs_element *element)
{
	if (d->config.quick &&
	    (element->type == CS_ELEMENT_FLOW || element->type == CS_ELEMENT_EXCEPTION ||
	     element->type == CS_ELEMENT_SOURCE || element->type == CS_ELEMENT_Q))
		return cs_quick__follow(d, element);

	switch (element->type) {
	case CS_ELEMENT_FLOW:
		return follow_flow(d, element);
	case CS_ELEMENT_EXCEPTION:
		return follow_exception(d, element);
	case CS_ELEMENT_SOURCE:
		return follow_source(d, element);
	case CS_ELEMENT_PROGRESS:
		return follow_progress(d, element);
	case CS_ELEMENT_Q:
		return follow_q(d, element);
	case CS_ELEMENT_END:
		return emit(d, CS_EVENT_END, 0, 0);
	case CS_ELEMENT_SHORTCUT:
		if (!cs_walk__prepare(d, element))
			cs_reader__unfold(&d->reader);
		return GO_ON;
	case CS_ELEMENT_TIMESTAMP:
		if (cs_walk__prepare(d, element))
			return GO_ON;
		fallthrough;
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
	d->quiet_until = decoder->timestamp + decoder->quiet_ticks;
	d->shortcuts_end = 0;
	event->type = CS_EVENT_NONE;

	while (ret == GO_ON && d->step < d->steps_end) {
		const struct cs_element *first;

		if (d->reader.next == d->reader.end)
			cs_reader__refill(&d->reader);
		first = d->reader.next;
		if (can_replay(d))
			cs_walk__replay(d);
		if (d->reader.next < d->reader.end && d->step < d->steps_end)
			ret = follow(d, d->reader.next);
		if (d->reader.next != first)
			d->walked = 0;
	}
	decoder->unread = d->reader.batch->unread;
	return ret < 0 ? ret : d->step - steps;
}

static int native__start(struct cs_decoder *decoder, const struct cs_input *input)
{
	struct native *d = container_of(decoder, struct native, decoder);

	decoder->timestamp = decoder->step_timestamp = 0;
	d->position = LOST;
	d->context = (struct cs_context){ .el = CS_EL_UNKNOWN };
	d->has_context = false;
	d->resume = true;
	d->nr_returns = 0;
	cs_reader__start(&d->reader, &d->config, input, decoder->pool);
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
	struct native *d = container_of(decoder, struct native, decoder);

	cs_reader__stop(&d->reader);
	free(d);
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
