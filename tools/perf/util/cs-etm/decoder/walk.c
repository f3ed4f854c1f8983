// SPDX-License-Identifier: GPL-2.0
#include "walk.h"
#include <errno.h>
#include <linux/compiler.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

/* The displacement of a run that ends in a taken indirect branch. */
#define RUN_INDIRECT INT32_MIN
/* Bytes of code for one element. No program runs straight on for so long, but data would. */
#define MAX_WALK SZ_16M

int cs_walk__find_mapping(struct native *d, const struct cs_mapping **mapping)
{
	int err;

	*mapping = cs_space__find(d->decoder.space, current_ip(d));
	if (*mapping)
		return GO_ON;
	/* A fault may change the caller's world, so it gets the steps so far first. */
	if (d->step > d->steps)
		return STOP;

	*mapping = cs_space__resolve(d->decoder.space, current_ip(d), /*can_wait=*/true);
	if (!IS_ERR(*mapping))
		return GO_ON;

	err = PTR_ERR(*mapping);
	*mapping = NULL;
	if (err == -ENOENT)
		return GO_ON;
	return err < 0 && err != -EAGAIN ? err : STOP;
}

int cs_walk__find_block(struct native *d, unsigned int limit, const struct cs_mapping **mapping,
			struct cs_block **block)
{
	int ret = cs_walk__find_mapping(d, mapping);
	u64 ip = current_ip(d);

	if (ret != GO_ON)
		return ret;
	if (!*mapping)
		return gap(d, CS_GAP_UNREADABLE, ip);
	if (d->walked > MAX_WALK) {
		d->walked = 0;
		return gap(d, CS_GAP_MISMATCH, ip);
	}

	*block = cs_code__block(d->code, (*mapping)->image, ip - (*mapping)->start, current_mode(d),
				limit);
	if (!IS_ERR(*block))
		return GO_ON;
	return PTR_ERR(*block) == -ENOENT ? gap(d, CS_GAP_UNREADABLE, ip) : PTR_ERR(*block);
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
	d->is_calling = last->kind == CS_INSN_CALL;
	if (last->indirect)
		d->position = AWAIT_TARGET;
	else
		d->pc = ((d->pc & ~1ULL) + last->displacement) | (last->target_isa == CS_ISA_T32);
}

void cs_walk__block(struct native *d, const struct cs_block *block, bool atom)
{
	struct cs_step *step = d->step++;

	*step = (struct cs_step){ .block = block, .ip = current_ip(d), .atoms = 2 | atom };
	step->branches = cs_step__taken(step);
	d->walked += block->size;
	pass_block(d, block, atom);
	step->insns = d->decoder.insns;
}

static bool pushes_return(const struct native *d, const struct cs_block *block, bool atom)
{
	return atom && block->last.kind == CS_INSN_CALL && cs_config__uses_return_stack(&d->config);
}

/* How far after its start @block leads with @atom, if it does not take an indirect branch. */
static s64 displacement_of(const struct cs_block *block, bool atom)
{
	const struct cs_insn *last = &block->last;

	return block->size +
	       (atom && cs_insn__is_branch(last) ? last->displacement - last->size : 0);
}

static bool is_indirect(const struct cs_block *block, bool atom)
{
	return atom && cs_insn__is_branch(&block->last) && block->last.indirect;
}

/* The block that follows @block, if one step can hold both. */
static struct cs_block *link_block(struct native *d, const struct cs_image *image,
				   struct cs_block *block, bool atom)
{
	u64 offset = block->flat_addr - image->base + displacement_of(block, atom);
	struct cs_block *next;

	if (block->next[atom] || is_indirect(block, atom) || offset >= image->size ||
	    (atom && cs_insn__is_branch(&block->last) && block->last.target_isa != block->isa))
		return block->next[atom];

	next = cs_code__block(d->code, image, offset, current_mode(d), 0);
	if (!IS_ERR(next) && next->takes_atom)
		block->next[atom] = next;
	return block->next[atom];
}

/* As many blocks as go in one step. */
struct path {
	const struct cs_block *last;
	bool last_atom, calls_or_returns;
	unsigned int nr, insns, branches;
};

/* Follow @atoms from @first, which takes the first of them. If they make a run, remember it. */
static struct path find_path(struct native *d, const struct cs_image *image, struct cs_block *first,
			     u32 atoms)
{
	u32 left = atoms & ~CS_ATOMS_TARGET;
	struct cs_block *block = first;
	struct path path = {};

	do {
		path.last = block;
		path.last_atom = left & 1;
		path.nr++;
		path.insns += block->insns;
		path.branches += path.last_atom && cs_insn__is_branch(&block->last);
		path.calls_or_returns |= path.last_atom & cs_insn__may_move_stack(&block->last);
		left >>= 1;
		if (pushes_return(d, block, path.last_atom))
			return path;
		block = left != CS_ATOMS_NONE ? link_block(d, image, block, path.last_atom) : NULL;
	} while (block && !contradicts(block, left & 1));

	if (left == CS_ATOMS_NONE && first->isa == CS_ISA_A64 &&
	    !(path.last_atom && path.last->last.kind == CS_INSN_ERET) &&
	    (!is_indirect(path.last, path.last_atom) || (atoms & CS_ATOMS_TARGET))) {
		struct cs_run run = {
			.key = cs_code__key(first->flat_addr, 0) + d->run_mode,
			.block = first,
			.atoms = atoms,
			.insns = path.insns,
			.displacement = path.last->flat_addr - first->flat_addr +
					displacement_of(path.last, path.last_atom),
			.branches = path.branches,
			.only_jumps = !path.calls_or_returns,
		};

		if (is_indirect(path.last, path.last_atom))
			run.displacement = RUN_INDIRECT;
		cs_runs__add(d->runs, &run);
	}
	return path;
}

int cs_walk__atoms(struct native *d, struct cs_element *element)
{
	u32 atoms = element->atoms & ~CS_ATOMS_TARGET;
	const struct cs_mapping *mapping;
	struct cs_block *first;
	struct path path;
	int ret;

	ret = cs_walk__find_block(d, 0, &mapping, &first);
	if (ret != GO_ON)
		return ret;
	if (contradicts(first, atoms & 1))
		return gap(d, CS_GAP_MISMATCH, current_ip(d) + first->size - first->last.size);
	if (!first->takes_atom) {
		cs_walk__block(d, first, false);
		return GO_ON;
	}

	path = find_path(d, mapping->image, first, element->atoms);
	*d->step++ = (struct cs_step){
		.block = first,
		.ip = current_ip(d),
		.insns = d->decoder.insns + path.insns,
		.atoms = (atoms & (BIT(path.nr) - 1)) | BIT(path.nr),
		.branches = path.branches,
	};
	d->pc += path.last->flat_addr - first->flat_addr;
	d->decoder.insns += path.insns - path.last->insns;
	pass_block(d, path.last, path.last_atom);
	element->atoms = atoms >> path.nr | (element->atoms & CS_ATOMS_TARGET);
	return GO_ON;
}

/* May @timestamp, which follows @newest, come in a step? */
static bool is_quiet(const struct native *d, u64 timestamp, u64 newest)
{
	return newest && timestamp >= newest && timestamp < d->quiet_until;
}

bool cs_walk__prepare(struct native *d, struct cs_element *element)
{
	const struct cs_mapping *mapping;
	struct cs_block *first;
	u32 atoms;

	if (element->tried || !can_replay(d) || !is_quiet(d, element->value, d->decoder.timestamp))
		return false;

	if (element->type == CS_ELEMENT_SHORTCUT)
		atoms = d->decoder.insns < d->shortcuts_end ? element->atoms : 0;
	else
		atoms = element + 1 < d->reader.end && element[1].type == CS_ELEMENT_FLOW ?
				element[1].atoms :
				0;
	mapping = cs_space__find(d->decoder.space, d->pc);
	if (!mapping || (atoms & ~CS_ATOMS_TARGET) <= CS_ATOMS_NONE)
		return false;

	first = cs_code__block(d->code, mapping->image, d->pc - mapping->start, current_mode(d), 0);
	if (IS_ERR(first) || !first->takes_atom || contradicts(first, atoms & 1))
		return false;

	find_path(d, mapping->image, first, atoms);
	element->tried = true;
	return true;
}

/*
 * A timestamp has come as it is, after @insns instructions. Shortcuts can go up to the next sample.
 */
static void pass_samples(struct native *d, u64 insns)
{
	u64 next = d->decoder.next_sample, period = d->decoder.sample_period;

	d->shortcuts_end = insns < next ? next : insns + period - (insns - next) % period;
}

void cs_walk__replay(struct native *d)
{
	const struct cs_mapping *const *recent = d->decoder.space->recent;
	const struct cs_runs runs = *d->runs;
	struct cs_element *element = d->reader.next;
	const struct cs_element *end = d->reader.end;
	const struct cs_step *steps_end = d->steps_end;
	struct cs_step *restrict step = d->step;
	u64 pc = d->pc, insns = d->decoder.insns, start = 0, size = 0, key_bias = 0;
	u64 newest = d->decoder.timestamp;

	while (element < end && step < steps_end) {
		const struct cs_element *flow = element;
		u64 key, next, timestamp = 0;
		u32 atoms = element->atoms, stamped_after = 0;
		const struct cs_run *run;

		/* Another CPU wrote them, and they are read once. */
		__builtin_prefetch(element + 32, /*rw=*/0, /*locality=*/0);

		/* No run has the atoms of an element that has none. */
		if (element->type == CS_ELEMENT_SHORTCUT) {
			timestamp = element->value;
			if (unlikely(!atoms || !is_quiet(d, timestamp, newest)))
				break;
			flow++;
			stamped_after = element->info;
		} else if (element->type == CS_ELEMENT_TIMESTAMP) {
			timestamp = element->value;
			flow++;
			if (unlikely(!is_quiet(d, timestamp, newest) || flow == end ||
				     flow->type != CS_ELEMENT_FLOW))
				break;
			atoms = flow->atoms;
			if (unlikely(insns >= d->shortcuts_end))
				pass_samples(d, insns);
		}

		if (unlikely(pc - start >= size)) {
			const struct cs_mapping *mapping = recent[cs_space__slot(pc)];

			start = mapping->start;
			size = mapping->size;
			key_bias = cs_code__key(mapping->bias, 0) + d->run_mode;
			if (pc - start >= size)
				break;
		}

		key = cs_code__key(pc, 0) + key_bias;
		run = cs_runs__find(&runs, key, atoms);
		if (unlikely(!run))
			break;
		if (element->type == CS_ELEMENT_SHORTCUT &&
		    unlikely(insns + run->insns >= d->shortcuts_end))
			break;

		/*
		 * A branch here, though often mispredicted, lets the CPU start on the next look-up
		 * before this one is back from the cache.
		 */
		next = pc + run->displacement;
		if (atoms & CS_ATOMS_TARGET) {
			if (unlikely(run->displacement != RUN_INDIRECT && next != flow->value))
				break;
			next = flow->value;
			barrier();
		}

		insns += run->insns;
		*step++ = (struct cs_step){
			.block = run->block,
			.ip = pc,
			.insns = insns,
			.atoms = atoms & ~CS_ATOMS_TARGET,
			.branches = run->branches,
			.only_jumps = run->only_jumps,
			.stamped_after = stamped_after,
			.timestamp = timestamp,
		};
		pc = next;
		newest = timestamp ?: newest;
		element += flow - element + 1;
	}
	if (newest != d->decoder.timestamp)
		d->decoder.timestamp = d->decoder.step_timestamp = newest;
	d->pc = pc;
	d->decoder.insns = insns;
	d->reader.next = element;
	d->step = step;
}
