/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Trace bytes and code in, control flow out. Two engines stand behind this interface: our own, and
 * OpenCSD.
 *
 * The flow is a series of steps, each some blocks that ran one after another, with events between
 * them. A taken branch leads to whatever comes next: a block of the same step, the next step, or
 * the address in an event. After a gap or the end, its target is not known.
 */
#ifndef __CS_ETM_DECODER_DECODER_H
#define __CS_ETM_DECODER_DECODER_H

#include "config.h"
#include "frames.h"
#include "space.h"

struct cs_step {
	const struct cs_block *block;
	u64 ip;
	/* The decoder's count of instructions once this step has run. */
	u64 insns;
	/* A bit for each block, oldest lowest and set for E, below a set bit that ends them. */
	u32 atoms;
	/* How many of the blocks end in a taken branch. */
	u8 branches;
	/* If set, all of those are direct jumps. */
	bool only_jumps;
	/* How many of the blocks ran before @timestamp. Only a shortcut's step has any. */
	u16 stamped_after;
	/* If not 0, the last timestamp up to the step's end, which was not made an event. */
	u64 timestamp;
};

/* Does the step's first block end in a taken branch? */
static inline bool cs_step__taken(const struct cs_step *step)
{
	return step->atoms & cs_insn__is_branch(&step->block->last);
}

/* The address of the last instruction of the step's first block. */
static inline u64 cs_step__last_ip(const struct cs_step *step)
{
	return step->ip + step->block->size - step->block->last.size;
}

/* Drop the step's first block. Returns false, with @step unchanged, if that is its only one. */
static inline bool cs_step__advance(struct cs_step *step)
{
	const struct cs_block *block = step->block;

	if (step->atoms < 4)
		return false;

	/* With no branch here, which would be mispredicted as often as the traced one. */
	step->ip += block->size +
		    (s64)(block->last.displacement - block->last.size) * cs_step__taken(step);
	step->block = block->next[step->atoms & 1];
	step->atoms >>= 1;
	return true;
}

/* The instructions of @step that ran before its timestamp. */
static inline u64 cs_step__before_stamp(struct cs_step step)
{
	u64 insns = 0;

	for (; step.stamped_after; step.stamped_after--, cs_step__advance(&step))
		insns += step.block->insns;
	return insns;
}

enum cs_event_type {
	/* The steps filled their array, or the address space asked to wait. */
	CS_EVENT_NONE,
	/*
	 * Execution goes on at @addr in @context, and no step has yet been made of the code there.
	 * This precedes the first step or exception after the start, a gap, an exception return
	 * and a change of context. OpenCSD cannot always tell @addr, which is then 0.
	 */
	CS_EVENT_RESUME,
	/*
	 * All that came before had run by @value. If @addr is not 0, execution goes on there. If it
	 * is, a CS_EVENT_RESUME precedes further code.
	 */
	CS_EVENT_TIMESTAMP,
	/* With a quick configuration, in place of steps: execution has got to @addr. */
	CS_EVENT_ADDRESS,
	/* @value cycles have passed since the last such event; 0 if unknown. */
	CS_EVENT_CYCLES,
	/*
	 * @exception was taken. @addr is its preferred return address, and has not run. @value is
	 * its type as ETMv4 numbers them.
	 */
	CS_EVENT_EXCEPTION,
	/*
	 * What follows does not lead on from what came before, because of @gap, at @addr or 0. If
	 * @value is not 0, what came before led there.
	 */
	CS_EVENT_GAP,
	CS_EVENT_TX_START,
	CS_EVENT_TX_COMMIT,
	CS_EVENT_TX_FAIL,
	/* Software wrote @value to the trace with TRCIT. */
	CS_EVENT_INSTRUMENTATION,
	/* The input is used up. */
	CS_EVENT_END,
};

enum cs_exception {
	/* Asynchronous: IRQ, FIQ, SError, reset and debug halt. */
	CS_EXCEPTION_INTERRUPT,
	/* SVC, HVC and SMC, which have run: the return address is the next instruction. */
	CS_EXCEPTION_CALL,
	/* Aborts, traps, breakpoints and the rest. */
	CS_EXCEPTION_FAULT,
};

enum cs_gap {
	/* No fault: tracing was off or filtered. */
	CS_GAP_OFF,
	/* The trace unit dropped trace. */
	CS_GAP_OVERFLOW,
	/* Bytes that are no packet, or packets that make no sense. */
	CS_GAP_DAMAGED,
	/* Bytes before the first synchronisation point, or after the last whole packet. */
	CS_GAP_UNSYNCED,
	/* There is no code to read at the address. */
	CS_GAP_UNREADABLE,
	/* The code at the address cannot have made this trace. */
	CS_GAP_MISMATCH,
	/* A Q element: instructions ran, and the trace does not say which. */
	CS_GAP_NO_PATH,
};

struct cs_context {
	u32 context_id;
	u32 vmid;
	/* The exception level, or CS_EL_UNKNOWN. */
	u8 el;
	bool aarch32;
	/* Has the input given these yet? They hold until it gives others. */
	bool has_context_id;
	bool has_vmid;
};

#define CS_EL_UNKNOWN 0xff

struct cs_event {
	enum cs_event_type type;
	union {
		enum cs_exception exception;
		enum cs_gap gap;
	};
	/* The instruction set at @addr, for an exception. */
	enum cs_isa isa;
	u64 addr;
	u64 value;
	struct cs_context context;
};

/* What lies ahead in the input, found without reading code. */
enum cs_landmark {
	CS_LANDMARK_TIMESTAMP,
	CS_LANDMARK_CALL, /* a CS_EXCEPTION_CALL */
	CS_NR_LANDMARKS,
};

struct cs_sighting {
	bool found;
	/* Does tracing stop and start again on the way there? */
	bool beyond_gap;
	u64 timestamp;
};

enum cs_engine {
	CS_ENGINE_NATIVE,
	CS_ENGINE_OPENCSD,
};

struct cs_decoder {
	/* Where code is read. The caller sets it, and may change it between runs. */
	struct cs_space *space;
	/* Instructions in all the steps so far, over all inputs. */
	u64 insns;
	/*
	 * With our engine: the input's newest timestamp, and its newest that came in a step; or 0.
	 */
	u64 timestamp, step_timestamp;
	/*
	 * One that is less than this much above @timestamp, and that would be an event with an
	 * address, may come in a step instead. There can be one for each atom, and events are
	 * costly.
	 */
	u64 quiet_ticks;
	/*
	 * With a configuration for shortcuts, a step may have several timestamps and give only the
	 * last. That spares a run's first timestamp, and those on either side of instruction number
	 * @next_sample and of every @sample_period after it.
	 */
	u64 next_sample, sample_period;
	/* About how many bytes of the input were left after the last run. */
	size_t unread;
	/* If the caller sets it, it may parse packets ahead. */
	struct cs_pool *pool;
	const struct cs_decoder_ops *ops;
};

struct cs_decoder_ops {
	int (*start)(struct cs_decoder *decoder, const struct cs_input *input);
	int (*run)(struct cs_decoder *decoder, struct cs_step *steps, int room,
		   struct cs_event *event);
	int (*look_ahead)(struct cs_decoder *decoder, enum cs_landmark landmark,
			  struct cs_sighting *sighting);
	void (*delete)(struct cs_decoder *decoder);
};

/* Returns NULL on failure. */
struct cs_decoder *cs_decoder__new(const struct cs_config *config, enum cs_engine engine,
				   struct cs_code *code);

static inline void cs_decoder__delete(struct cs_decoder *decoder)
{
	if (decoder)
		(*decoder->ops->delete)(decoder);
}

/* Begin on @input, which does not lead on from any before it. Returns 0 or a negative errno. */
static inline int cs_decoder__start(struct cs_decoder *decoder, const struct cs_input *input)
{
	return decoder->ops->start(decoder, input);
}

/*
 * Decode up to @room steps and the @event that follows them. Returns the number of steps, or a
 * negative errno. Bad trace is a gap, and no error unless it exhausts the cache of blocks: -E2BIG.
 */
static inline int cs_decoder__run(struct cs_decoder *decoder, struct cs_step *steps, int room,
				  struct cs_event *event)
{
	return decoder->ops->run(decoder, steps, room, event);
}

/*
 * Find the first @landmark after the last event. However often this is called, it reads the input
 * at most once more for each kind of landmark. Returns 0 or a negative errno.
 */
static inline int cs_decoder__look_ahead(struct cs_decoder *decoder, enum cs_landmark landmark,
					 struct cs_sighting *sighting)
{
	return decoder->ops->look_ahead(decoder, landmark, sighting);
}

#endif /* __CS_ETM_DECODER_DECODER_H */
