/* SPDX-License-Identifier: GPL-2.0 */
/* The payloads of AUXTRACE records: copies of parts of each CPU's or thread's AUX ring. */
#ifndef __CS_ETM_BUFFERS_H
#define __CS_ETM_BUFFERS_H

#include "array.h"
#include <linux/types.h>
#include <stdio.h>

struct perf_data;
struct perf_record_auxtrace;

struct cs_buffer {
	/* Whose ring it is from: a CPU's or, if that is -1, a thread's. */
	int cpu;
	pid_t tid;
	/* Its bytes' place in all that was ever written to the ring. */
	u64 start, end;
	u64 file_offset;
};

struct cs_buffers {
	/* After cs_buffers__map(): in order of ring and start, and no two overlap. */
	CS_ARRAY(struct cs_buffer) list;
	/* A pipe's payloads are kept here, so that memory does not grow with the trace. */
	FILE *spool;
	const u8 *file;
	size_t file_size;
};

/*
 * Take note of the payload at @file_offset, or read it if @data is a pipe. These say what is wrong
 * and return a negative errno.
 */
int cs_buffers__add(struct cs_buffers *buffers, struct perf_data *data,
		    const struct perf_record_auxtrace *record, u64 file_offset);
int cs_buffers__map(struct cs_buffers *buffers, struct perf_data *data);

/* The first buffer of the ring that ends after @offset, or NULL. @ring has its CPU and thread. */
const struct cs_buffer *cs_buffers__find(const struct cs_buffers *buffers,
					 const struct cs_buffer *ring, u64 offset);

static inline const u8 *cs_buffers__data(const struct cs_buffers *buffers,
					 const struct cs_buffer *buffer, u64 offset)
{
	return buffers->file + buffer->file_offset + (offset - buffer->start);
}

/* Orders buffers by their ring. */
int cs_buffer__compare_rings(const struct cs_buffer *a, const struct cs_buffer *b);

void cs_buffers__exit(struct cs_buffers *buffers);

#endif /* __CS_ETM_BUFFERS_H */
