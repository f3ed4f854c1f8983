// SPDX-License-Identifier: GPL-2.0
/*
 * The packets of ETMv3 (Arm IHI 0014) and PTM (IHI 0035), without data trace. The two differ most
 * in their atoms: ETMv3 has one for each instruction, and PTM one for each branch that gives no
 * address.
 */
#include "exception.h"
#include "packet-fields.h"
#include <string.h>

#define ETMCCER_64_BIT_TIME   BIT(29)
#define ETMIDR_SHORT_BRANCHES BIT(20)

static bool is_ptm(const struct packet *packet)
{
	return packet->parser->config.protocol == CS_PROTOCOL_PTM;
}

static bool is_cycle_accurate(const struct packet *packet)
{
	return packet->parser->config.etmcr & ETMCR_CYC_ACC;
}

static unsigned int minor_version(const struct packet *packet)
{
	return packet->parser->config.etmidr >> 4 & 0xf;
}

void cs_packet_v7__flush(struct cs_parser *parser)
{
	if (!parser->v7.atoms)
		return;

	cs_speculation__add(&parser->spec, &(struct cs_element){ .type = CS_ELEMENT_FLOW,
								 .atoms = parser->v7.atoms });
	cs_speculation__settle(&parser->spec);
	parser->v7.atoms = 0;
}

/* They are held, to make fewer elements, and since an exception may take the last one back. */
static void hold_atoms(struct packet *packet, u32 bits, unsigned int count)
{
	struct cs_parser *parser = packet->parser;
	unsigned int held;

	if (!count || !is_live(packet)) {
		add_atoms(packet, bits | BIT(count));
		return;
	}
	if (parser->v7.atoms && cs_atoms__count(parser->v7.atoms) + count > CS_ATOMS_MAX)
		cs_packet_v7__flush(parser);

	held = cs_atoms__count(parser->v7.atoms ?: CS_ATOMS_NONE);
	parser->v7.atoms = (parser->v7.atoms & ~BIT(held)) | (bits | BIT(count)) << held;
}

static void cancel_atom(struct cs_parser *parser)
{
	unsigned int held = cs_atoms__count(parser->v7.atoms ?: CS_ATOMS_NONE);

	parser->v7.atoms = held > 1 ? (parser->v7.atoms & (BIT(held - 1) - 1)) | BIT(held - 1) : 0;
}

/* Hold the @count atoms that end at bit @low of @header. The oldest is the highest, and 0 is E. */
static void hold_header_bits(struct packet *packet, u8 header, unsigned int low, unsigned int count)
{
	u32 bits = 0;

	for (unsigned int i = 0; i < count; i++)
		bits = bits << 1 | !(header >> (low + i) & 1);
	hold_atoms(packet, bits, count);
}

/* PTM's, after its @first byte. */
static void skip_cycle_count(struct packet *packet, u8 first)
{
	bool more = first & 0x40;

	for (int i = 0; more && i < 4; i++)
		more = *packet->next++ & 0x80;
}

static void skip_any_cycle_count(struct packet *packet)
{
	if (is_ptm(packet) && is_cycle_accurate(packet))
		skip_cycle_count(packet, *packet->next++);
}

static void read_ptm_atoms(struct packet *packet, u8 header)
{
	unsigned int count = 1;

	if (is_cycle_accurate(packet))
		skip_cycle_count(packet, header);
	else if (header & 0x78)
		count = cs_atoms__count(header & 0x7f) - 1;
	hold_header_bits(packet, header, 1, count);
}

static void read_etmv3_atoms(struct packet *packet, u8 header)
{
	bool cycles = is_cycle_accurate(packet);
	unsigned int executed = header >> 2 & 0xf, last = header >> 6 & 1;

	if (cycles && (header == 0x80 || (header & 0x22) == 0x22))
		packet->invalid = true;
	else if (header & 2)
		hold_header_bits(packet, header, 2, cycles && (header & 0x10) ? 1 : 2);
	else if (cycles && (header & 0x20))
		hold_atoms(packet, last, last);
	else
		hold_atoms(packet, BIT(executed) - 1, executed + last);
}

/* What may come with an address. */
struct notice {
	/* The exception's number, or 0. */
	unsigned int exception;
	/* The last instruction did not complete. */
	bool cancels;
};

static void read_notice(struct packet *packet, struct notice *notice)
{
	u8 byte = *packet->next++;

	notice->exception = byte >> 1 & 0xf;
	notice->cancels = !is_ptm(packet) && (byte & 0x20);
	packet->parser->v7.thumb_ee = byte & 0x40;
	for (int i = 0; (byte & 0x80) && i < (is_ptm(packet) ? 1 : 2); i++)
		byte = *packet->next++;
}

/*
 * Update the last address from the bytes that start with @first. Returns true if a notice follows.
 */
static bool read_address(struct packet *packet, u8 first, struct notice *notice)
{
	/* In ETMv3.0 to v3.2, the fifth byte may itself tell of an exception. */
	static const u8 old_exceptions[] = { 13, 14, 13, 13, 5, 15, 4, 1 };
	struct cs_parser *parser = packet->parser;
	bool any_may_end = is_ptm(packet) || (minor_version(packet) >= 4 &&
					      (parser->config.etmidr & ETMIDR_SHORT_BRANCHES));
	bool t32 = parser->v7.addr & 1, has_notice = false;
	u64 value = first >> 1 & 0x3f;
	unsigned int bits = 6, shift;
	u8 byte = first;

	while ((byte & 0x80) && bits < 27) {
		unsigned int width;

		byte = *packet->next++;
		width = any_may_end && !(byte & 0x80) ? 6 : 7;
		has_notice = width == 6 && (byte & 0x40);
		value |= (byte & (BIT(width) - 1)) << bits;
		bits += width;
	}
	if (byte & 0x80) {
		byte = *packet->next++;
		if (!is_ptm(packet) && (byte & 0x80)) {
			*notice = (struct notice){ old_exceptions[byte >> 3 & 7], byte & 0x40 };
			byte &= 7;
		}
		has_notice = byte & 0x40;
		parser->v7.jazelle = byte & 0x20;
		t32 = byte & 0x10;
		value |= (u64)(byte & 0xf) << bits;
		bits += 4;
	}

	shift = t32 ? 1 : 2;
	parser->v7.addr = (parser->v7.addr & ~GENMASK_ULL(bits + shift - 1, 0)) | value << shift |
			  t32;
	return has_notice;
}

static void add_last_address(struct packet *packet)
{
	struct cs_parser *parser = packet->parser;

	if (parser->v7.jazelle || (parser->v7.thumb_ee && (parser->v7.addr & 1)))
		add(packet, (struct cs_element){ .type = CS_ELEMENT_GAP, .info = CS_GAP_NO_PATH });
	else
		add_address(packet, parser->v7.addr);
}

static void read_branch(struct packet *packet, u8 header)
{
	struct notice notice = {};

	if (read_address(packet, header, &notice))
		read_notice(packet, &notice);
	skip_any_cycle_count(packet);

	if (notice.cancels && is_live(packet))
		cancel_atom(packet->parser);
	if (is_ptm(packet) && !notice.exception)
		hold_atoms(packet, 1, 1);
	cs_packet_v7__flush(packet->parser);
	if (notice.exception)
		add(packet,
		    (struct cs_element){ .type = CS_ELEMENT_EXCEPTION,
					 .info = cs_exception__v7_to_etmv4(notice.exception),
					 .value = CS_EXCEPTION_AT_PC });
	add_last_address(packet);
}

static void read_waypoint_update(struct packet *packet)
{
	struct notice notice;

	if (read_address(packet, *packet->next++, &notice))
		packet->parser->v7.thumb_ee = *packet->next++ & 0x40;
	add_value(packet, CS_ELEMENT_PROGRESS, packet->parser->v7.addr);
}

static struct cs_element read_context_id(struct packet *packet)
{
	unsigned int size = BIT(packet->parser->config.etmcr >> 14 & 3) / 2;

	return (struct cs_element){ .type = CS_ELEMENT_CONTEXT,
				    .info = size ? CS_CONTEXT_HAS_ID : 0,
				    .value = read_bytes(packet, size) };
}

static void read_instruction_sync(struct packet *packet)
{
	enum {
		PERIODIC,
		TRACE_ON,
		OVERFLOW
	};
	struct cs_parser *parser = packet->parser;
	struct cs_element context;
	struct notice notice;
	unsigned int reason;
	u8 info;

	if (is_ptm(packet)) {
		parser->v7.addr = read_bytes(packet, 4);
		info = *packet->next++;
		if (info & 0x60)
			skip_any_cycle_count(packet);
		context = read_context_id(packet);
	} else {
		context = read_context_id(packet);
		info = *packet->next++;
		parser->v7.addr = read_bytes(packet, 4);
	}
	parser->v7.jazelle = !is_ptm(packet) && (info & 0x10);
	parser->v7.thumb_ee = (is_ptm(packet) || minor_version(packet) >= 3) && (info & 4);
	/* That was a load or store still in progress. The present instruction's follows. */
	if (!is_ptm(packet) && (info & 0x80))
		read_address(packet, *packet->next++, &notice);

	reason = info >> 5 & 3;
	parser->sync = CS_SYNC_FULL;
	if (reason == PERIODIC || parser->v7.is_fresh)
		add_value(packet, CS_ELEMENT_SYNC, parser->async_offset);
	parser->v7.is_fresh = false;
	if (reason != PERIODIC)
		add(packet, (struct cs_element){ .type = CS_ELEMENT_GAP,
						 .info = reason == OVERFLOW ? CS_GAP_OVERFLOW :
									      CS_GAP_OFF });
	add(packet, context);
	add_last_address(packet);
}

static void read_timestamp(struct packet *packet)
{
	bool is_wide = (packet->parser->config.etmccer & ETMCCER_64_BIT_TIME) &&
		       (!is_ptm(packet) || minor_version(packet));

	update_timestamp(packet, is_wide ? 64 : 48);
	skip_any_cycle_count(packet);
	add_value(packet, CS_ELEMENT_TIMESTAMP,
		  cs_config__plain_time(&packet->parser->config, packet->parser->timestamp));
}

static void read_alignment_sync(struct packet *packet)
{
	static const u8 zeros[CS_V7_ASYNC_SIZE];
	const u8 *start = packet->next - 1;

	/* There may be more zeros than it needs. */
	if (!memcmp(start, zeros, sizeof(zeros)))
		return;

	packet->parser->v7.is_fresh = true;
	packet->next = start + CS_V7_ASYNC_SIZE;
	packet->invalid = memcmp(start, cs_packet__async_of(CS_V7_ASYNC_SIZE), CS_V7_ASYNC_SIZE);
}

/* Any but atoms and branches. */
static void read_other_packet(struct packet *packet, u8 header)
{
	switch (header) {
	case 0x00:
		read_alignment_sync(packet);
		break;
	case 0x70: /* with a cycle count first */
		packet->invalid = is_ptm(packet);
		read_varint(packet);
		fallthrough;
	case 0x08:
		if (!packet->invalid)
			read_instruction_sync(packet);
		break;
	case 0x04: /* cycle count */
		packet->invalid = is_ptm(packet);
		read_varint(packet);
		break;
	case 0x3c:
		add(packet, (struct cs_element){ .type = CS_ELEMENT_CONTEXT,
						 .info = CS_CONTEXT_HAS_VMID,
						 .value = read_bytes(packet, 1) << 32 });
		break;
	case 0x42:
	case 0x46:
		read_timestamp(packet);
		break;
	case 0x6e:
		add(packet, read_context_id(packet));
		break;
	case 0x72:
		packet->invalid = !is_ptm(packet);
		read_waypoint_update(packet);
		break;
	case 0x0c: /* trigger */
	case CS_V7_PACKET_IGNORE:
		break;
	default:
		packet->invalid = true;
	}
}

void cs_packet_v7__read(struct packet *packet, u8 header)
{
	/* The instruction shows a return from an exception, and may yet be cancelled. */
	if (header == 0x76)
		return;

	if (header & 1) {
		read_branch(packet, header);
	} else if ((header & 0x80) && is_ptm(packet)) {
		read_ptm_atoms(packet, header);
	} else if (header & 0x80) {
		read_etmv3_atoms(packet, header);
	} else {
		cs_packet_v7__flush(packet->parser);
		read_other_packet(packet, header);
	}
}
