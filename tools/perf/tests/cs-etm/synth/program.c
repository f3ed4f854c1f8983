// SPDX-License-Identifier: GPL-2.0
#include "program.h"
#include "../board/etm.h"
#include "random.h"
#include <linux/kernel.h>
#include <stdio.h>

#define CERTAIN		256
#define SWITCH_CASES	6
#define VIRTUAL_CALLEES 3

enum ending {
	CONDITIONAL,
	JUMP,
	CALL,
	SWITCH,
	INDIRECT_CALL,
	RETURN,
	BARRIER,
	WAIT,
	SVC
};

struct block {
	u32 offset;
	/* A block, or for a call a function: the first of @choices. */
	u32 target;
	u32 choices;
	u16 insns;
	/* How often a conditional branch is taken, out of CERTAIN. */
	u16 odds;
	enum ending ending;
};

/* A last instruction. A direct branch has a displacement of @bits at @position. */
struct form {
	enum ending ending;
	u32 opcode;
	u8 bits, position;
	bool newest;
};

static const struct form forms[] = {
	{ CONDITIONAL, 0x54000000, 19, 5, false },  /* b.eq */
	{ CONDITIONAL, 0x5400000b, 19, 5, false },  /* b.lt */
	{ CONDITIONAL, 0x54000011, 19, 5, false },  /* bc.ne */
	{ CONDITIONAL, 0xb4000002, 19, 5, false },  /* cbz */
	{ CONDITIONAL, 0x35000003, 19, 5, false },  /* cbnz */
	{ CONDITIONAL, 0x36180001, 14, 5, false },  /* tbz */
	{ CONDITIONAL, 0xb7f80001, 14, 5, false },  /* tbnz */
	{ CONDITIONAL, 0xf4020001, 9, 5, true },    /* cbgt */
	{ CONDITIONAL, 0x75c28001, 9, 5, true },    /* cbeq with an immediate */
	{ CONDITIONAL, 0x74e28001, 9, 5, true },    /* cbbne */
	{ JUMP, 0x14000000, 26, 0, false },	    /* b */
	{ CALL, 0x94000000, 26, 0, false },	    /* bl */
	{ SWITCH, 0xd61f0200, 0, 0, false },	    /* br */
	{ SWITCH, 0xd61f0a1f, 0, 0, false },	    /* braaz */
	{ INDIRECT_CALL, 0xd63f0100, 0, 0, false }, /* blr */
	{ INDIRECT_CALL, 0xd73f0d09, 0, 0, false }, /* blrab */
	{ RETURN, 0xd65f03c0, 0, 0, false },	    /* ret */
	{ RETURN, 0xd65f0bff, 0, 0, false },	    /* retaa */
	{ RETURN, 0x5500009f, 0, 0, true },	    /* retaasppc */
	{ RETURN, 0xd65f0fe3, 0, 0, true },	    /* retabsppcr */
	{ BARRIER, 0xd5033fdf, 0, 0, false },	    /* isb */
	{ WAIT, 0xd503207f, 0, 0, false },	    /* wfi */
	{ WAIT, 0xd503205f, 0, 0, false },	    /* wfe */
	{ SVC, 0xd4000001, 0, 0, false },
};

/* add, sub, mov, cmp, ldr, str, ldp and adrp, each with its low five bits left to chance. */
static const u32 fillers[] = {
	0x91002020, 0xd1004040, 0xaa0303e0, 0xeb020020,
	0xf9400660, 0xf9000a80, 0xa94153e0, 0x90000000,
};

static struct block *blocks_of(const struct program *program)
{
	return (void *)program->blocks.data;
}

static u32 nr_blocks(const struct program *program)
{
	return program->blocks.size / sizeof(struct block);
}

static u32 entry_of(const struct program *program, u32 function)
{
	return ((const u32 *)program->entries.data)[function];
}

static void add_block(struct program *program, struct block block, u64 *seed)
{
	const struct block *last = nr_blocks(program) ?
					   &blocks_of(program)[nr_blocks(program) - 1] :
					   NULL;

	block.offset = last ? last->offset + 4 * last->insns : 0;
	block.insns = 1 + random_below(seed, random_one_in(seed, 10) ? 28 : 7);
	bytes__append(&program->blocks, &block, sizeof(block));
}

/* Most branches nearly always go one way, and a few are a toss-up. */
static u16 choose_odds(u64 *seed)
{
	static const u16 against[] = { 0, 0, 0, 0, 2, 4, 8, 24, 48, 128 };
	u16 odds = against[random_below(seed, ARRAY_SIZE(against))];

	return random_one_in(seed, 2) ? odds : CERTAIN - odds;
}

/*
 * Functions are in PROGRAM_DEPTH layers, and call only those below, so that calls end. The first
 * few of a layer are the popular ones.
 */
static bool choose_callee(const struct program *program, u32 caller, struct block *block, u64 *seed)
{
	u32 width = program->nr_functions / PROGRAM_DEPTH;
	u32 layer = caller / width + 1;

	if (layer >= PROGRAM_DEPTH)
		return false;

	if (!random_one_in(seed, 4))
		layer += random_below(seed, PROGRAM_DEPTH - layer);
	block->target = layer * width + random_below(seed, 1 + random_below(seed, width));
	block->ending = random_one_in(seed, 8) ? INDIRECT_CALL : CALL;
	if (block->ending == INDIRECT_CALL)
		block->choices = min((u32)VIRTUAL_CALLEES, program->nr_functions - block->target);
	return true;
}

static void add_function(struct program *program, u32 function, u64 *seed)
{
	u32 first = nr_blocks(program), last = first + 2 + random_below(seed, 40);
	/* Loops do not overlap, or the time spent in a function could explode. */
	u32 loop_floor = first;

	bytes__append(&program->entries, &first, sizeof(first));
	for (u32 i = first; i < last; i++) {
		u32 roll = random_below(seed, 1000);
		struct block block = {
			.ending = CONDITIONAL,
			.target = i + 1 + random_below(seed, min(last - i, 5U)),
			.choices = 1,
			.odds = choose_odds(seed),
		};

		if (roll < 130) {
			choose_callee(program, function, &block, seed);
		} else if (roll < 190) {
			block.target = i - random_below(seed, min(i - loop_floor + 1, 4U));
			block.odds = 128 + random_below(seed, 112);
			loop_floor = i + 1;
		} else if (roll < 270) {
			block.ending = JUMP;
		} else if (roll < 285) {
			block.ending = SWITCH;
			block.target = i + 1;
			block.choices = min(last - i, (u32)SWITCH_CASES);
		} else if (roll < 287) {
			block.ending = program->waits && roll % 2 ? WAIT : BARRIER;
		} else if (roll < 288) {
			block.ending = SVC;
		}
		add_block(program, block, seed);
	}
	add_block(program, (struct block){ .ending = RETURN }, seed);
}

static u32 last_instruction(const struct program *program, const struct block *block, u64 *seed)
{
	u32 target = block->ending == CALL ? entry_of(program, block->target) : block->target;
	const struct form *form;
	u32 displacement;

	do {
		form = &forms[random_below(seed, ARRAY_SIZE(forms))];
	} while (form->ending != block->ending || (form->newest && !program->newest_branches));

	if (!form->bits)
		return form->opcode;

	/* Branches within a function span at most five blocks, which nine bits can reach. */
	displacement = (blocks_of(program)[target].offset - block->offset) / 4 - (block->insns - 1);
	return form->opcode | (displacement & ((1 << form->bits) - 1)) << form->position;
}

static void add_label(struct program *program, u32 block, const char *prefix, u32 number)
{
	struct synth_label label = { .addr = program->image.addr +
					     blocks_of(program)[block].offset };

	scnprintf(label.name, sizeof(label.name), "%s_%u", prefix, number);
	bytes__append(&program->image.labels, &label, sizeof(label));
}

void program__generate(struct program *program, u64 *seed)
{
	struct block dispatch = { .ending = INDIRECT_CALL, .choices = program->nr_functions / 4 };

	add_block(program, dispatch, seed);
	add_block(program, (struct block){ .ending = JUMP, .choices = 1 }, seed);
	add_label(program, 0, "main", 0);
	for (u32 i = 0; i < program->nr_functions; i++) {
		add_function(program, i, seed);
		add_label(program, entry_of(program, i), "function", i);
	}

	for (u32 i = 0; i < nr_blocks(program); i++) {
		const struct block *block = &blocks_of(program)[i];

		for (int n = 1; n < block->insns; n++) {
			u32 filler = fillers[random_below(seed, ARRAY_SIZE(fillers))];

			bytes__put_le(&program->image.code, filler | random_below(seed, 16), 4);
		}
		bytes__put_le(&program->image.code, last_instruction(program, block, seed), 4);
	}
}

void program__exit(struct program *program)
{
	synth_image__exit(&program->image);
	bytes__exit(&program->blocks);
	bytes__exit(&program->entries);
}

u64 program_thread__pc(const struct program_thread *thread)
{
	return thread->base + blocks_of(thread->program)[thread->block].offset;
}

struct program_step program_thread__step(struct program_thread *thread, u64 *seed)
{
	static const u8 flags[] = {
		[CONDITIONAL] = ETM_TAKEN,
		[JUMP] = ETM_TAKEN,
		[CALL] = ETM_TAKEN | ETM_LINK,
		[SWITCH] = ETM_TAKEN | ETM_INDIRECT,
		[INDIRECT_CALL] = ETM_TAKEN | ETM_INDIRECT | ETM_LINK,
		[RETURN] = ETM_TAKEN | ETM_INDIRECT,
		[BARRIER] = ETM_BARRIER,
		[WAIT] = ETM_BARRIER,
		[SVC] = 0,
	};
	const struct block *block = &blocks_of(thread->program)[thread->block];
	u32 target = block->target + random_below(seed, block->choices);
	struct program_step step = {
		.start = program_thread__pc(thread),
		.flags = flags[block->ending],
		.svc = block->ending == SVC,
	};

	if (block->ending == CONDITIONAL && random_below(seed, CERTAIN) >= block->odds)
		step.flags = 0;

	if (step.flags & ETM_LINK) {
		thread->stack[thread->depth++] = thread->block + 1;
		thread->block = entry_of(thread->program, target);
	} else if (block->ending == RETURN) {
		thread->block = thread->stack[--thread->depth];
	} else {
		thread->block = step.flags & ETM_TAKEN ? target : thread->block + 1;
	}
	step.end = step.start + 4 * block->insns;
	step.next = program_thread__pc(thread);
	return step;
}
