/* SPDX-License-Identifier: GPL-2.0 */
/* Private to the readers of packets: what all protocols have in common. */
#ifndef __CS_ETM_DECODER_PACKET_FIELDS_H
#define __CS_ETM_DECODER_PACKET_FIELDS_H

#include "decoder.h"
#include "packet.h"
#include <linux/kernel.h>

struct packet {
	struct cs_parser *parser;
	const u8 *next, *end;
	bool invalid;
};

/* Does the packet count? It must be whole, and come after the trace info that it builds on. */
static inline bool is_live(const struct packet *packet)
{
	return packet->next <= packet->end && !packet->invalid &&
	       packet->parser->sync == CS_SYNC_FULL;
}

static inline u64 read_bytes(struct packet *packet, unsigned int count)
{
	u64 value = 0;

	for (unsigned int i = 0; i < count; i++)
		value |= (u64)*packet->next++ << 8 * i;
	return value;
}

/* Seven bits a byte, for as long as the eighth is set. */
static inline u32 read_varint(struct packet *packet)
{
	u32 value = 0;

	for (unsigned int shift = 0; shift < 32; shift += 7) {
		u8 byte = *packet->next++;

		value |= (u32)(byte & 0x7f) << shift;
		if (!(byte & 0x80))
			return value;
	}
	packet->invalid = true;
	return 0;
}

static inline void add(struct packet *packet, struct cs_element element)
{
	struct cs_parser *parser = packet->parser;

	if (parser->sync != CS_SYNC_FULL && element.type == CS_ELEMENT_FLOW && !parser->reported)
		cs_packet__gap(parser, CS_GAP_UNSYNCED, CS_SYNC_ALIGNED);
	if (!is_live(packet))
		return;

	if (element.type == CS_ELEMENT_FLOW && parser->incomplete.type != CS_ELEMENT_FLOW) {
		packet->invalid = !(element.atoms & CS_ATOMS_TARGET);
		parser->incomplete.value = element.value;
		element = parser->incomplete;
		parser->incomplete.type = CS_ELEMENT_FLOW;
	}
	if (!packet->invalid)
		packet->invalid = !cs_speculation__add(&parser->spec, &element);
}

static inline void add_value(struct packet *packet, enum cs_element_type type, u64 value)
{
	add(packet, (struct cs_element){ .type = type, .value = value });
}

static inline void add_atoms(struct packet *packet, u32 atoms)
{
	if (atoms != CS_ATOMS_NONE)
		add(packet, (struct cs_element){ .type = CS_ELEMENT_FLOW, .atoms = atoms });
}

static inline void add_address(struct packet *packet, u64 addr)
{
	add(packet, (struct cs_element){ .type = CS_ELEMENT_FLOW,
					 .atoms = CS_ATOMS_NONE | CS_ATOMS_TARGET,
					 .value = addr });
}

/* A timestamp packet has as many of the low bits of a @width as have changed. */
static inline void update_timestamp(struct packet *packet, unsigned int width)
{
	u64 *timestamp = &packet->parser->timestamp;

	for (unsigned int shift = 0;; shift += 7) {
		bool is_last = width - shift <= 8;
		u64 byte = *packet->next++, mask = is_last ? BIT(width - shift) - 1 : 0x7f;

		*timestamp = (*timestamp & ~(mask << shift)) | (byte & mask) << shift;
		if (is_last || !(byte & 0x80))
			return;
	}
}

void cs_packet_v7__read(struct packet *packet, u8 header);

#endif /* __CS_ETM_DECODER_PACKET_FIELDS_H */
