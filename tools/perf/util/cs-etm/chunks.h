/* SPDX-License-Identifier: GPL-2.0 */
/* Chunks: what one trace unit put in one fragment, which is what a decoder takes as an input. */
#ifndef __CS_ETM_CHUNKS_H
#define __CS_ETM_CHUNKS_H

#include "decoder/frames.h"
#include "fragments.h"
#include "metadata.h"

struct cs_chunk {
	struct cs_input input;
	/* Its code ran between these sideband positions. */
	size_t earliest, latest;
	/* @latest rests on telling turns apart, which can go wrong. This one is sure. */
	size_t drained;
	/* Who ran it, unless the trace says; -1 if that is not known. */
	pid_t tid;
	bool per_thread;
	bool lost_before, lost_after;
	/* The fragment also held trace under an ID that no CPU is known to have. */
	bool has_strays;
};

/* One unit's, in the order that it wrote them. */
struct cs_chunks {
	CS_ARRAY(struct cs_chunk) list;
};

/*
 * Deal the fragments out to @chunks, which has an empty list for each of the metadata's units.
 * @timed says that the trace's timestamps will be used. Returns 0 or a negative errno.
 */
int cs_chunks__deal(struct cs_chunks *chunks, const struct cs_metadata *metadata,
		    const struct cs_fragments *fragments, const struct cs_sideband *sideband,
		    bool timed);

/* The unit of the CPU that drained @fragment or, failing that, the likeliest. */
const struct cs_unit *cs_fragment__drainer(const struct cs_metadata *metadata,
					   const struct cs_fragment *fragment);

#endif /* __CS_ETM_CHUNKS_H */
