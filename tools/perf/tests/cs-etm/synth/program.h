/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A random A64 program, shaped like compiled code, and threads that run it for ever. It keeps its
 * own account of where each branch leads, so it owes nothing to the decoder.
 */
#ifndef __CS_ETM_SYNTH_PROGRAM_H
#define __CS_ETM_SYNTH_PROGRAM_H

#include "image.h"

/* The longest chain of calls. It is more than a return stack holds. */
#define PROGRAM_DEPTH 20

/* Set the options and zero the rest. */
struct program {
	/* At least PROGRAM_DEPTH. Each is about 500 bytes. */
	u32 nr_functions;
	/* Use PAuth_LR and FEAT_CMPBR branches too. */
	bool newest_branches;
	/* Have WFI and WFE, and expect an atom for each. */
	bool waits;

	/* Its addr is an option. */
	struct synth_image image;
	/* Private. */
	struct bytes blocks;
	struct bytes entries;
};

void program__generate(struct program *program, u64 *seed);
void program__exit(struct program *program);

/* Set @program, and @base to where its code is mapped. It starts at @base. */
struct program_thread {
	const struct program *program;
	u64 base;
	/* Private. */
	u32 block;
	u32 depth;
	u32 stack[PROGRAM_DEPTH + 1];
};

/* A block that has run, from @start up to @end. */
struct program_step {
	u64 start, end, next;
	/* For etm__branch(), unless it ends in an SVC. */
	unsigned int flags;
	bool svc;
};

/* The address that the thread will run next. */
u64 program_thread__pc(const struct program_thread *thread);
struct program_step program_thread__step(struct program_thread *thread, u64 *seed);

#endif /* __CS_ETM_SYNTH_PROGRAM_H */
