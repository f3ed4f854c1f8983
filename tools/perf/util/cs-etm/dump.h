/* SPDX-License-Identifier: GPL-2.0 */
/* The packets of a fragment as OpenCSD prints them, for -D. */
#ifndef __CS_ETM_DUMP_H
#define __CS_ETM_DUMP_H

#include "fragments.h"
#include "metadata.h"

struct cs_dump {
	const struct cs_metadata *metadata;
	/* They are put in the order of the file. */
	struct cs_fragments *fragments;
	/* Private. */
	size_t done;
	bool is_sorted;
};

/*
 * Print the fragments up to the buffer at @file_offset, that have not been. Returns 0 or a negative
 * errno. Bad packets are printed, and are no error.
 */
int cs_dump__up_to(struct cs_dump *dump, u64 file_offset);

#endif /* __CS_ETM_DUMP_H */
