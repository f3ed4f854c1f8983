/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Reading what there is of a perf.data whose writer was killed, or of a trace that lacks its end.
 */
#ifndef __PERF_SALVAGE_H
#define __PERF_SALVAGE_H

#include <linux/sizes.h>
#include <stdbool.h>

/* A compressed record unpacks to no more than its ring buffer held. Few rings are this large. */
#define PERF_ASSUMED_RING_SIZE SZ_64M

struct perf_file_header;
struct perf_header;

/*
 * If the file at @fd lacks some of what @file_header announces, say so, make @header's data end
 * with the last whole record, replace its features by what the records imply, and return true. Its
 * feat_offset is then 0, as there are no sections to read.
 */
bool perf_header__salvage(struct perf_header *header, const struct perf_file_header *file_header,
			  int fd);

#endif /* __PERF_SALVAGE_H */
