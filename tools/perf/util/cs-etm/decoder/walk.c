// SPDX-License-Identifier: GPL-2.0
#include "walk.h"
#include <errno.h>
#include <linux/compiler.h>
#include <linux/err.h>
#include <linux/hash.h>
#include <linux/kernel.h>

/* The displacement of a run that ends in a taken indirect branch. */
#define RUN_INDIRECT INT32_MIN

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

	*block = cs_code__block(d->code, (*mapping)->image, ip - (*mapping)->start, current_mode(d),
				limit);
	if (!IS_ERR(*block))
		return GO_ON;
	return PTR_ERR(*block) == -ENOENT ? gap(d, CS_GAP_UNREADABLE, ip) : -ENOMEM;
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

void cs_walk__block(struct native *d, const struct cs_block *block, bool atom)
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

int cs_walk__atoms(struct native *d, struct cs_element *element)
{
	u32 atoms = element->atoms & ~CS_ATOMS_TARGET, left = atoms;
	bool has_target = element->atoms & CS_ATOMS_TARGET;
	unsigned int newest_return = d->newest_return, used = 0;
	u64 start = current_ip(d), insns = d->decoder.insns;
	const struct cs_mapping *mapping;
	struct cs_block *first, *block;
	struct cs_step *step;
	int ret;

	ret = cs_walk__find_block(d, 0, &mapping, &first);
	if (ret != GO_ON)
		return ret;
	if (contradicts(first, left & 1))
		return gap(d, CS_GAP_MISMATCH, start + first->size - first->last.size);
	if (!first->takes_atom) {
		cs_walk__block(d, first, false);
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

void cs_walk__replay(struct native *d)
{
	const struct cs_mapping *const *recent = d->decoder.space->recent;
	const struct cs_run *runs = d->runs;
	struct cs_element *element = d->reader.next;
	const struct cs_element *end = element +
				       min(d->reader.end - element, d->steps_end - d->step);
	struct cs_step *restrict step = d->step;
	u64 pc = d->pc, insns = d->decoder.insns, start = 0, size = 0, key_bias = 0;
	u64 newest = d->decoder.timestamp;

	while (element < end) {
		const struct cs_element *flow = element;
		const struct cs_run *run;
		u64 key, next, timestamp = 0;
		u32 atoms;

		/* No run has the atoms of an element that has none. */
		if (element->type == CS_ELEMENT_TIMESTAMP) {
			timestamp = element->value;
			if (unlikely(timestamp < newest || timestamp >= d->quiet_until || !newest ||
				     ++flow == end))
				break;
		}
		atoms = flow->atoms;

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
