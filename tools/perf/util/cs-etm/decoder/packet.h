/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The formats of ETMv4 and ETE packets (Arm IHI 0064, and chapter D5 of DDI 0487), and older ones.
 */
#ifndef __CS_ETM_DECODER_PACKET_H
#define __CS_ETM_DECODER_PACKET_H

#include "parser.h"

/* Alignment synchronisation: eleven zero bytes and 0x80. */
#define CS_ASYNC_SIZE 12
extern const u8 cs_packet__async[CS_ASYNC_SIZE];

/* In ETMv3 and PTM, it has only five. */
#define CS_V7_ASYNC_SIZE 6

static inline const u8 *cs_packet__async_of(size_t size)
{
	return cs_packet__async + CS_ASYNC_SIZE - size;
}

#define CS_V7_PACKET_IGNORE	0x66
#define CS_PACKET_TIMESTAMP	0x02
#define CS_PACKET_IGNORE	0x70
#define CS_PACKET_SHORT_ADDRESS 0x95
/* All headers from here up are atoms. */
#define CS_PACKET_ATOMS 0xc0

/* The atoms of the packet @header, as in struct cs_element. */
u32 cs_packet__atoms(u8 header);

/*
 * Read the packet at @bytes, of which CS_PACKET_MAX must be readable, into the parser's state and
 * its queue of speculation. Returns the packet's size, or 0 if it is invalid. If the size is above
 * @size, the packet is cut short and has had no effect on the queue.
 */
size_t cs_packet__read(struct cs_parser *parser, const u8 *bytes, size_t size);

/* Queue the atoms that ETMv3 or PTM has held back, if any. */
void cs_packet_v7__flush(struct cs_parser *parser);

/* Drop what is in doubt and queue a gap, after which packets mean nothing below @sync. */
void cs_packet__gap(struct cs_parser *parser, unsigned int gap, enum cs_sync sync);

#endif /* __CS_ETM_DECODER_PACKET_H */
