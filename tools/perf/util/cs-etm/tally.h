/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For a tool that only counts samples: each distinct one is delivered once, with its count, in the
 * order of first sight. A branch's target and flags are left out. A step that has been seen before
 * is counted without being walked.
 *
 * Functions that return an int give 0, or a negative errno, or what the tool does.
 */
#ifndef __CS_ETM_TALLY_H
#define __CS_ETM_TALLY_H

#include "array.h"
#include "decoder/decoder.h"
#include "util/memo.h"

struct cs_samples;
struct cs_synth_event;
struct sample_hints;
struct perf_sample;

struct cs_tally {
	/* ITRACE_SUM_* flags; 0 if nothing is summed. */
	unsigned int sum;
	/* Private. */
	struct cs_samples *samples;
	struct memo groups, chains, counts, steps;
	struct cs_tally_group *last_group;
	struct sample_hints *hints;
	/* The key of a count that is yet to go up by one, unless it starts with 0. */
	u64 held_chain[3];
	/* The counts that the step being learnt has added to. */
	CS_ARRAY(u32) touched;
	bool learning;
};

int cs_tally__init(struct cs_tally *tally, struct cs_samples *samples, unsigned int sum);
void cs_tally__exit(struct cs_tally *tally);

/* Count @sample, whose branch stack must not be empty. */
int cs_tally__add(struct cs_tally *tally, const struct cs_synth_event *event,
		  const struct perf_sample *sample);

/* Deliver all. This must precede any change to the maps or names of what has been counted. */
int cs_tally__flush(struct cs_tally *tally);

/* All that a step's samples depend on. */
struct cs_step_key {
	u64 epoch, setting;
	u64 ip;
	u64 block;
	u64 atoms_and_mode;
};

#define CS_STEP_KEY_WORDS (sizeof(struct cs_step_key) / sizeof(u64))

/* The part of a step's setting that comes from the thread, the CPU and the machine. */
u64 cs_tally__setting(const struct cs_tally *tally, pid_t tid, int cpu);

/* Count the samples of a step again. Returns false if it has to be learnt first. */
static inline bool cs_tally__repeat_step(struct cs_tally *tally, const struct cs_step_key *key)
{
	u64 *repeats = memo__find(&tally->steps, (const u64 *)key, CS_STEP_KEY_WORDS);

	if (repeats)
		++*repeats;
	return repeats;
}

/* The samples that are added between these two calls are those of the step. */
void cs_tally__begin_step(struct cs_tally *tally);
int cs_tally__end_step(struct cs_tally *tally, const struct cs_step_key *key);

#endif /* __CS_ETM_TALLY_H */
