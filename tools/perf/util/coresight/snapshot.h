/* SPDX-License-Identifier: GPL-2.0 */
/* A directory in Arm's "Trace and Debug Snapshot file format", as far as instruction trace goes. */
#ifndef __CORESIGHT_SNAPSHOT_H
#define __CORESIGHT_SNAPSHOT_H

#include "util/cs-etm/array.h"
#include "util/cs-etm/metadata.h"

/* What one source has traced. Its unit's CPU is its core's place among those of the device list. */
struct snapshot_trace {
	struct cs_unit unit;
	/* The files whose bytes, in a row, are its buffer. */
	CS_ARRAY(char *) files;
	bool has_frames;
};

/* Bytes of a file that were in memory. They are all there. */
struct snapshot_dump {
	char *path;
	u64 addr, size, offset;
	/* -1 if it is no core's. */
	int cpu;
};

struct snapshot {
	int nr_cores;
	/* In the order of their cores. */
	CS_ARRAY(struct snapshot_trace) traces;
	CS_ARRAY(struct snapshot_dump) dumps;
};

/*
 * @path is the directory, or its snapshot.ini. Whether this succeeds or not, call snapshot__exit().
 */
int snapshot__read(struct snapshot *snapshot, const char *path);
void snapshot__exit(struct snapshot *snapshot);

#endif /* __CORESIGHT_SNAPSHOT_H */
