/* SPDX-License-Identifier: GPL-2.0 */
/* OpenCSD's elements for one source, pulled one at a time instead of pushed at a callback. */
#ifndef __CS_ETM_DECODER_OPENCSD_READER_H
#define __CS_ETM_DECODER_OPENCSD_READER_H

#include "decoder.h"
#include "opencsd-tree.h"

#define CS_OPENCSD_QUEUE 128

struct cs_opencsd_element {
	ocsd_generic_trace_elem elem;
	/* Where its packet is in the source's bytes. */
	u64 index;
	/* In ETMv3, whose exceptions have no return address: the last one that a packet gave. */
	u64 packet_addr;
	/* Its packet may be ETE's source address, whose element does not say where code starts. */
	bool is_source_address;
};

struct cs_opencsd_reader {
	/* Whose address space to read. With none, all code is unreadable. */
	const struct cs_decoder *decoder;
	/* Private. */
	dcd_tree_handle_t tree;
	struct cs_input input;
	bool waiting, ended;
	u64 index, packet_addr;
	size_t pos, len;
	unsigned int head, tail, one_by_one;
	u8 window[4096];
	struct cs_opencsd_element queue[CS_OPENCSD_QUEUE];
};

/* Returns NULL on failure. */
struct cs_opencsd_reader *cs_opencsd_reader__new(const struct cs_config *config,
						 const struct cs_decoder *decoder);
void cs_opencsd_reader__delete(struct cs_opencsd_reader *reader);

void cs_opencsd_reader__start(struct cs_opencsd_reader *reader, const struct cs_input *input);

/*
 * The present element, or NULL at the end. After a context or a timestamp, no code is read ahead of
 * the element asked for. A fatal error shows as a loss of sync, and decoding goes on.
 */
struct cs_opencsd_element *cs_opencsd_reader__peek(struct cs_opencsd_reader *reader);

static inline void cs_opencsd_reader__pop(struct cs_opencsd_reader *reader)
{
	reader->head++;
}

#endif /* __CS_ETM_DECODER_OPENCSD_READER_H */
