/* SPDX-License-Identifier: GPL-2.0 */
/* Packets in, elements that are past doubt out. */
#ifndef __CS_ETM_DECODER_PARSER_H
#define __CS_ETM_DECODER_PARSER_H

#include "frames.h"
#include "speculation.h"

#define CS_PARSER_WINDOW 8192
/* No valid packet is longer, and no read runs further past the start of one. */
#define CS_PACKET_MAX 48

enum cs_sync {
	CS_SYNC_NONE,
	/* Packet boundaries are known, but not the state that trace info sets. */
	CS_SYNC_ALIGNED,
	CS_SYNC_FULL,
};

/* A copy of a parser goes on from the same place, independently. */
struct cs_parser {
	struct cs_config config;
	struct cs_input input;
	enum cs_sync sync;
	/* Bytes skipped from now on are part of a gap that has been reported. */
	bool reported;
	bool at_end;
	bool await_marker;
	u32 cycle_threshold;
	u64 timestamp;
	/* The last three addresses, in a ring whose newest is at @newest. */
	u64 history[4];
	unsigned int newest;
	/* An exception or Q whose address is yet to come, unless its type is CS_ELEMENT_FLOW. */
	struct cs_element incomplete;
	/*
	 * For ETMv3 and PTM: atoms that are held back, or 0; and the last address, with its state.
	 */
	struct {
		u32 atoms, addr;
		bool jazelle, thumb_ee;
		/* No instruction sync has come since the last alignment sync. */
		bool is_fresh;
	} v7;
	/* Among the source's bytes: the window's first, and the last sync packet. */
	u64 window_offset, async_offset;
	size_t pos, len;
	u8 window[CS_PARSER_WINDOW + CS_PACKET_MAX];
	struct cs_speculation spec;
};

void cs_parser__init(struct cs_parser *parser, const struct cs_config *config,
		     const struct cs_input *input);

/* Returns how many elements it wrote, at least one. The last of all is CS_ELEMENT_END. */
size_t cs_parser__parse(struct cs_parser *parser, struct cs_element *first, size_t room);

#endif /* __CS_ETM_DECODER_PARSER_H */
