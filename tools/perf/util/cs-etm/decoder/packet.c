// SPDX-License-Identifier: GPL-2.0
#include "packet-fields.h"
#include <linux/kernel.h>
#include <string.h>

#define EXCEPTION_RESET	  0x00
#define EXCEPTION_TX_FAIL 0x18

const u8 cs_packet__async[CS_ASYNC_SIZE] = { [CS_ASYNC_SIZE - 1] = 0x80 };

static void await_address(struct packet *packet, struct cs_element element)
{
	if (packet->parser->incomplete.type != CS_ELEMENT_FLOW)
		packet->invalid = true;
	if (is_live(packet))
		packet->parser->incomplete = element;
}

void cs_packet__gap(struct cs_parser *parser, unsigned int gap, enum cs_sync sync)
{
	cs_packet_v7__flush(parser);
	cs_speculation__discard(&parser->spec);
	cs_speculation__add(&parser->spec,
			    &(struct cs_element){ .type = CS_ELEMENT_GAP, .info = gap });
	parser->incomplete.type = CS_ELEMENT_FLOW;
	parser->sync = min(parser->sync, sync);
	parser->reported |= gap != CS_GAP_OFF;
}

static u64 remember(struct cs_parser *parser, u64 addr)
{
	parser->history[++parser->newest % ARRAY_SIZE(parser->history)] = addr;
	return addr;
}

static u64 recall(const struct cs_parser *parser, unsigned int age)
{
	return parser->history[(parser->newest - age) % ARRAY_SIZE(parser->history)];
}

/* An address packet replaces the low @bits of the last address. */
static u64 update_address(struct packet *packet, u64 low, unsigned int bits, bool t32)
{
	u64 kept = recall(packet->parser, 0) & ~GENMASK_ULL(bits - 1, 0);

	return remember(packet->parser, kept | low | t32);
}

static u64 read_short_address(struct packet *packet, bool t32)
{
	unsigned int shift = t32 ? 1 : 2;
	u8 first = *packet->next++;
	u64 low = (u64)(first & 0x7f) << shift;

	if (!(first & 0x80))
		return update_address(packet, low, shift + 7, t32);
	return update_address(packet, low | read_bytes(packet, 1) << (shift + 7), shift + 15, t32);
}

static u64 read_long_address(struct packet *packet, unsigned int size, bool t32)
{
	u64 raw = read_bytes(packet, size);
	u64 low = t32 ? (raw & 0x7f) << 1 | (raw & 0xff00) :
			(raw & 0x7f) << 2 | (raw & 0x7f00) << 1;

	return update_address(packet, (raw & ~0xffffULL) | low, 8 * size, t32);
}

/* The address that follows a header with this low nibble, in an address or Q packet. */
static u64 read_address(struct packet *packet, unsigned int form)
{
	switch (form) {
	case 0x0 ... 0x2:
		return remember(packet->parser, recall(packet->parser, form));
	case 0x5 ... 0x6:
		return read_short_address(packet, form == 0x6);
	case 0xa ... 0xb:
		return read_long_address(packet, 4, form == 0xb);
	case 0xd ... 0xe:
		return read_long_address(packet, 8, form == 0xe);
	default:
		packet->invalid = true;
		return 0;
	}
}

static void read_context(struct packet *packet)
{
	const struct cs_config *config = &packet->parser->config;
	struct cs_element context = { .type = CS_ELEMENT_CONTEXT, .info = *packet->next++ };

	if (context.info & CS_CONTEXT_HAS_VMID)
		context.value = read_bytes(packet, cs_config__vmid_bytes(config)) << 32;
	if (context.info & CS_CONTEXT_HAS_ID)
		context.value |= read_bytes(packet, cs_config__context_id_bytes(config));
	add(packet, context);
}

static void read_address_and_context(struct packet *packet, unsigned int size, bool t32)
{
	u64 addr = read_long_address(packet, size, t32);

	read_context(packet);
	add_address(packet, addr);
}

static void read_extension(struct packet *packet)
{
	struct cs_parser *parser = packet->parser;
	const u8 *start = packet->next - 1;
	u8 kind = *packet->next++;

	if (kind == 0x00) {
		packet->next = start + CS_ASYNC_SIZE;
		packet->invalid = memcmp(start, cs_packet__async,
					 min(packet->end, packet->next) - start);
	} else if (kind == 0x03) {
		cs_packet__gap(parser, CS_GAP_OFF, CS_SYNC_FULL);
	} else if (kind == 0x05) {
		cs_packet__gap(parser, CS_GAP_OVERFLOW, CS_SYNC_ALIGNED);
	} else {
		packet->invalid = true;
	}
}

static void read_trace_info(struct packet *packet)
{
	enum {
		INFO,
		KEY,
		DEPTH,
		CYCLE_THRESHOLD,
		WINDOW,
		NR_FIELDS
	};
	struct cs_parser *parser = packet->parser;
	u32 present = read_varint(packet), field[NR_FIELDS];

	for (int i = 0; i < NR_FIELDS; i++)
		field[i] = present & BIT(i) ? read_varint(packet) : 0;

	memset(parser->history, 0, sizeof(parser->history));
	parser->timestamp = 0;
	parser->cycle_threshold = field[CYCLE_THRESHOLD];
	if (parser->sync != CS_SYNC_FULL)
		cs_speculation__begin(&parser->spec, field[DEPTH]);
	parser->sync = CS_SYNC_FULL;
	add(packet, (struct cs_element){ .type = CS_ELEMENT_SYNC,
					 .value = parser->async_offset,
					 .info = field[INFO] >> 6 & 1 });
}

static void read_timestamp(struct packet *packet, bool has_cycles)
{
	struct cs_parser *parser = packet->parser;

	update_timestamp(packet, 64);
	/* The next cycle count packet includes these cycles. */
	if (has_cycles)
		read_varint(packet);
	if (!parser->await_marker)
		add_value(packet, CS_ELEMENT_TIMESTAMP, parser->timestamp);
}

static void read_exception(struct packet *packet)
{
	struct cs_parser *parser = packet->parser;
	u8 first = *packet->next++, type = first >> 1 & 0x1f;
	bool no_address = parser->config.protocol == CS_PROTOCOL_ETE &&
			  (type == EXCEPTION_RESET || type == EXCEPTION_TX_FAIL);

	if (no_address || (first & 0x80))
		packet->next++;

	if (!no_address) {
		await_address(packet, (struct cs_element){ .type = CS_ELEMENT_EXCEPTION,
							   .info = type,
							   .at_target = (first & 0x41) == 0x40 });
		return;
	}

	remember(parser, 0);
	if (type == EXCEPTION_TX_FAIL)
		add_value(packet, CS_ELEMENT_TX_FAIL, 0);
	else
		add(packet, (struct cs_element){ .type = CS_ELEMENT_GAP, .info = CS_GAP_OFF });
}

static void commit(struct packet *packet, u32 count)
{
	if (is_live(packet))
		packet->invalid = !cs_speculation__commit(&packet->parser->spec, count);
}

static void cancel(struct packet *packet, u32 atoms, u32 count, bool mispredict)
{
	struct cs_speculation *spec = &packet->parser->spec;

	add_atoms(packet, atoms);
	if (is_live(packet))
		packet->invalid = !cs_speculation__cancel(spec, count) ||
				  (mispredict && !cs_speculation__mispredict(spec));
}

static void read_cycles(struct packet *packet, u8 header)
{
	struct cs_parser *parser = packet->parser;
	bool commits = cs_config__cycles_commit(&parser->config);
	u64 cycles = parser->cycle_threshold;
	u32 count;

	if (header >= 0x10) {
		count = (header >> 2 & 3) + 1;
		cycles += header & 3;
	} else if (header >= 0x0e) {
		count = commits ? read_varint(packet) : 0;
		cycles = header & 1 ? 0 : cycles + read_varint(packet);
	} else {
		u8 payload = *packet->next++;

		count = (payload >> 4) + (header & 1 ? parser->config.idr8 - 15 : 1);
		cycles += payload & 0xf;
	}
	/* With no speculation, there is never anything left to commit. */
	if (commits && parser->config.idr8)
		commit(packet, count);
	add_value(packet, CS_ELEMENT_CYCLES, cycles);
}

static void read_q(struct packet *packet, unsigned int form)
{
	struct cs_element q = { .type = CS_ELEMENT_Q };
	bool has_address = form < 0xc;
	u32 count = 0;

	packet->invalid = !cs_config__has_q_elements(&packet->parser->config) || form == 0xd ||
			  form == 0xe;
	if (has_address)
		q.value = read_address(packet, form);
	if (form != 0xf)
		count = read_varint(packet);
	q.info = count < CS_ELEMENT_INFO_MAX ? count : 0;

	if (has_address)
		add(packet, q);
	else
		await_address(packet, q);
}

u32 cs_packet__atoms(u8 header)
{
	static const u8 fours[] = { 0x1e, 0x10, 0x1a, 0x15 };
	static const u8 fives[] = { 0x20, 0x2a, 0x35 };
	unsigned int taken = (header & 0x1f) + 3;

	switch (header) {
	case 0xf6 ... 0xf7:
		return 2 | (header & 1);
	case 0xd8 ... 0xdb:
		return 4 | (header & 3);
	case 0xf8 ... 0xff:
		return 8 | (header & 7);
	case 0xdc ... 0xdf:
		return fours[header & 3];
	case 0xd5 ... 0xd7:
		return fives[header - 0xd5];
	case 0xf5:
		return 0x3e;
	default:
		/* A row of E atoms, and one more of either kind. */
		return (BIT(taken + 2) - 1) & ~(header & 0x20 ? BIT(taken) : 0);
	}
}

static void read_ete_packet(struct packet *packet, u8 header)
{
	/* The address form of each source address header. */
	static const u8 forms[] = { 0x0, 0x1, 0x2, 0x3, 0x5, 0x6, 0xa, 0xb, 0xd, 0xe };

	switch (header) {
	case 0x09:
		/* The exception level, which the context has told already. */
		packet->next++;
		add_value(packet, CS_ELEMENT_INSTRUMENTATION, read_bytes(packet, 8));
		break;
	case 0x0a:
		add_value(packet, CS_ELEMENT_TX_START, 0);
		break;
	case 0x0b:
		add_value(packet, CS_ELEMENT_TX_COMMIT, 0);
		break;
	case 0xb0 ... 0xb9:
		add_value(packet, CS_ELEMENT_SOURCE, read_address(packet, forms[header & 0xf]));
		break;
	default:
		packet->invalid = true;
	}
}

static void read_packet(struct packet *packet, u8 header)
{
	/* The atoms that a mispredict or cancel packet can carry: none, E, EE and N. */
	static const u8 carried[] = { CS_ATOMS_NONE, 0x3, 0x7, 0x2 };

	switch (header) {
	case 0x00:
		read_extension(packet);
		break;
	case 0x01:
		read_trace_info(packet);
		break;
	case CS_PACKET_TIMESTAMP ... 0x03:
		read_timestamp(packet, header & 1);
		break;
	case 0x04: /* trace on */
		add(packet, (struct cs_element){ .type = CS_ELEMENT_GAP, .info = CS_GAP_OFF });
		break;
	case 0x06:
		read_exception(packet);
		break;
	case 0x07: /* exception return, which the instruction itself shows */
		packet->invalid = packet->parser->config.protocol == CS_PROTOCOL_ETE;
		break;
	case 0x0c ... 0x1f:
		read_cycles(packet, header);
		break;
	case 0x2d:
		commit(packet, read_varint(packet));
		break;
	case 0x2e ... 0x2f:
		cancel(packet, CS_ATOMS_NONE, read_varint(packet), header & 1);
		break;
	case 0x30 ... 0x37:
		cancel(packet, carried[header & 3], header >> 2 & 1, true);
		break;
	case 0x38 ... 0x3f:
		cancel(packet, carried[header & 1], (header >> 1 & 3) + 2, true);
		break;
	case CS_PACKET_IGNORE ... 0x80: /* and events, and a context that has not changed */
		break;
	case 0x81:
		read_context(packet);
		break;
	case 0x82 ... 0x83:
		read_address_and_context(packet, 4, header == 0x83);
		break;
	case 0x85 ... 0x86:
		read_address_and_context(packet, 8, header == 0x86);
		break;
	case 0x88:
		packet->parser->await_marker = false;
		break;
	case 0x90 ... 0x9f:
		add_address(packet, read_address(packet, header & 0xf));
		break;
	case 0xa0 ... 0xaf:
		read_q(packet, header & 0xf);
		break;
	case CS_PACKET_ATOMS ... 0xff:
		add_atoms(packet, cs_packet__atoms(header));
		break;
	default:
		if (packet->parser->config.protocol == CS_PROTOCOL_ETE)
			read_ete_packet(packet, header);
		else
			packet->invalid = true;
	}
}

size_t cs_packet__read(struct cs_parser *parser, const u8 *bytes, size_t size)
{
	struct packet packet = { .parser = parser, .next = bytes + 1, .end = bytes + size };

	if (cs_config__is_v7(&parser->config))
		cs_packet_v7__read(&packet, bytes[0]);
	else
		read_packet(&packet, bytes[0]);
	cs_speculation__settle(&parser->spec);
	return packet.invalid ? 0 : packet.next - bytes;
}
