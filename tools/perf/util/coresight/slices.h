/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Each thread's trace as nested slices: one for each call, and a marker around each exception and
 * each stretch that was not traced. A tail call ends its caller's slice.
 */
#ifndef __CORESIGHT_SLICES_H
#define __CORESIGHT_SLICES_H

#include "labels.h"
#include "util/cs-etm/array.h"
#include <stdio.h>
#include <sys/types.h>

struct input;

struct slice {
	struct label *label;
	/* The writer may point it at a count of the instructions that run in this slice alone. */
	u64 *insns;
	/* Private. */
	u32 depth;
	bool is_marker, is_over;
};

struct track {
	/* From 1 up. */
	u64 id;
	/* Each CPU's idle thread has a @tid of 0. @vm is 0 unless the thread is a guest's. */
	pid_t vm, pid, tid;
	int cpu;
	char *comm;
	/*
	 * The open slices, outermost first. The writer is not told of those whose label is hidden.
	 */
	CS_ARRAY(struct slice) slices;
	/* Private. */
	u64 time, epoch;
};

/* Times are in nanoseconds or, if the trace has no clock, in instructions. */
struct slice_writer {
	FILE *fp;
	/* A callback sets it to a negative errno to end the decoding. */
	int error;
	/* The track is new, or has a new name. */
	void (*name)(struct slice_writer *writer, struct track *track);
	/* @slice is the track's last. */
	void (*begin)(struct slice_writer *writer, struct track *track, struct slice *slice,
		      u64 time);
	/* These may be NULL. */
	void (*end)(struct slice_writer *writer, const struct track *track, u64 time);
	void (*instant)(struct slice_writer *writer, const struct track *track, struct label *label,
			u64 time);
	/* After the last slice, while the labels still exist. */
	void (*finish)(struct slice_writer *writer);
};

int slices__play(const struct input *input, struct slice_writer *writer);

/* Two writers, each with slices__play() inside. The caller looks for errors in @fp. */
int perfetto__write(const struct input *input, FILE *fp);
int folded__write(const struct input *input, FILE *fp);

#endif /* __CORESIGHT_SLICES_H */
