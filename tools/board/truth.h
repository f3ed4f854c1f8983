/* SPDX-License-Identifier: GPL-2.0 */
/* The log of what ran while it was traced. Documentation/board-model.md has its format. */
#ifndef __BOARD_TRUTH_H
#define __BOARD_TRUTH_H

#include "execution.h"

/* One CPU's part of the log. Zero it and set @cpu. */
struct truth {
	unsigned int cpu;
	/* The thread that is running. */
	uint32_t tid;

	/* Private. */
	struct bytes lines;
};

/* Empty the file and log to it, or return false with errno set. Without this nothing is logged. */
bool truth__open(const char *path);

void truth__on(struct truth *truth, unsigned int el, uint64_t addr);
void truth__branch(struct truth *truth, const struct branch *branch);
void truth__exception(struct truth *truth, const struct exception *exception);
/* This also writes the file, so the log is whole whenever no CPU traces. */
void truth__off(struct truth *truth, unsigned int el);

/* Put the lines so far before any that other CPUs log later. Call it before a thread can move. */
void truth__publish(struct truth *truth);

#endif /* __BOARD_TRUTH_H */
