/* SPDX-License-Identifier: GPL-2.0 */
/* Private to our engine: its state, and moving its PC through the code. */
#ifndef __CS_ETM_DECODER_WALK_H
#define __CS_ETM_DECODER_WALK_H

#include "exception.h"
#include "reader.h"
#include "runs.h"

/* One more than the deepest return stack that a trace unit may have. */
#define RETURN_STACK_SIZE 16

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
	struct cs_runs *runs;
	/* What tells this decoder's runs, which are all A64, from those of others. */
	u64 run_mode;
	enum position position;
	/* Bit 0 stands for T32. */
	u64 pc;
	struct cs_context context;
	bool has_context;
	/* A CS_EVENT_RESUME is owed before the next code. */
	bool resume;
	/* Bytes of single blocks that the present element has led through. */
	size_t walked;
	u64 returns[RETURN_STACK_SIZE];
	unsigned int newest_return, nr_returns;
	/* The branch that awaits its target is a call. */
	bool is_calling;
	/* Where the present call of run() puts its results. */
	struct cs_step *steps, *step, *steps_end;
	struct cs_event *event;
	u64 quiet_until;
	/* A shortcut has to end before the instruction with this number. */
	u64 shortcuts_end;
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

static inline enum cs_isa current_isa(const struct native *d)
{
	if (!d->context.aarch32)
		return CS_ISA_A64;
	return d->pc & 1 ? CS_ISA_T32 : CS_ISA_A32;
}

static inline unsigned int current_mode(const struct native *d)
{
	return current_isa(d) | (cs_config__traces_waits(&d->config) ? CS_MODE_WAITS : 0) |
	       (cs_config__traces_fences(&d->config) ? CS_MODE_FENCES : 0);
}

static inline u64 plain_address(const struct native *d, u64 addr)
{
	return (d->context.aarch32 ? (u32)addr : addr) & ~1ULL;
}

static inline u64 current_ip(const struct native *d)
{
	return plain_address(d, d->pc);
}

static inline int emit(struct native *d, enum cs_event_type type, u64 addr, u64 value)
{
	d->event->type = type;
	d->event->addr = addr;
	d->event->value = value;
	return STOP;
}

static inline int resume(struct native *d)
{
	d->resume = false;
	d->event->context = d->context;
	return emit(d, CS_EVENT_RESUME, current_ip(d), 0);
}

/* With the PC at the exception's return address. */
static inline int take_exception(struct native *d, const struct cs_element *element)
{
	d->position = AWAIT_HANDLER;
	d->event->exception = cs_exception__from_etmv4(element->info);
	d->event->isa = current_isa(d);
	return emit(d, CS_EVENT_EXCEPTION, current_ip(d), element->info);
}

static inline int gap(struct native *d, enum cs_gap cause, u64 addr)
{
	u64 reached = addr && d->position == KNOWN ? current_ip(d) : 0;

	d->position = LOST;
	d->resume = true;
	d->nr_returns = 0;
	d->event->gap = cause;
	return emit(d, CS_EVENT_GAP, addr, reached);
}

static inline bool contradicts(const struct cs_block *block, bool atom)
{
	const struct cs_insn *last = &block->last;

	if (last->kind == CS_INSN_UNDEFINED)
		return true;
	/* Some trace units give an N atom to a branch that leads to the next instruction. */
	return !atom && cs_insn__is_branch(last) && !last->conditional &&
	       block->isa != CS_ISA_T32 && (last->indirect || last->displacement != last->size);
}

/* Find the mapping at the PC, which is NULL if there is none. */
int cs_walk__find_mapping(struct native *d, const struct cs_mapping **mapping);

/* Find the block at the PC. Unless that gives GO_ON, there is none. */
int cs_walk__find_block(struct native *d, unsigned int limit, const struct cs_mapping **mapping,
			struct cs_block **block);

/* Make a step of @block, which ran with @atom. */
void cs_walk__block(struct native *d, const struct cs_block *block, bool atom);

/* Make a step of as many of the element's atoms as will go in one, and remember it as a run. */
int cs_walk__atoms(struct native *d, struct cs_element *element);

/*
 * For a timestamp or a shortcut: make the run that cs_walk__replay() needs in order to take it.
 * Returns false if that is of no use, or has been tried.
 */
bool cs_walk__prepare(struct native *d, struct cs_element *element);

static inline bool can_replay(const struct native *d)
{
	return d->position == KNOWN && !d->resume && !d->context.aarch32 && !d->config.quick;
}

/* The inner loop: take elements for as long as each is a run that has been seen before. */
void cs_walk__replay(struct native *d);

/* With a quick configuration: handle an element that would otherwise need code. */
int cs_quick__follow(struct native *d, struct cs_element *element);

#endif /* __CS_ETM_DECODER_WALK_H */
