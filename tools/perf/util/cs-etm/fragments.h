/* SPDX-License-Identifier: GPL-2.0 */
/* Fragments: the bytes that a sink gave each time that it was drained, as its AUX record tells. */
#ifndef __CS_ETM_FRAGMENTS_H
#define __CS_ETM_FRAGMENTS_H

#include "buffers.h"
#include "sideband.h"

struct cs_fragment {
	/* It may have no bytes, and only tell of a loss. */
	const u8 *data;
	size_t size;
	/* Its place in the ring, and that of its buffer in the file. */
	u64 ring_offset, file_offset;
	/*
	 * The CPU that drained the sink, and the thread that the ring is for; -1 if none is known.
	 */
	int cpu;
	pid_t tid;
	/* The sideband positions of the ring's last drain, and of this one. */
	size_t previous, drained;
	bool per_thread;
	/* One source's bytes, with no formatter frames. */
	bool raw;
	/* No AUX record tells of it, so it may be what several drains gave. */
	bool is_unclaimed;
	bool lost_before, lost_after;
	/* @data is its own, made from several buffers. */
	bool is_copy;
};

/* In order of @drained. */
struct cs_fragments {
	CS_ARRAY(struct cs_fragment) list;
};

/*
 * Cut mapped @buffers by the AUX records of a closed @sideband. Bytes that no record accounts for
 * become fragments too. Returns 0 or -ENOMEM.
 */
int cs_fragments__init(struct cs_fragments *fragments, const struct cs_buffers *buffers,
		       const struct cs_sideband *sideband);
void cs_fragments__exit(struct cs_fragments *fragments);

#endif /* __CS_ETM_FRAGMENTS_H */
