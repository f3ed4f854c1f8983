// SPDX-License-Identifier: GPL-2.0
#include "bulk.h"
#include "packet.h"
#include "shortcut.h"
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>
#include <pthread.h>

/* What a header byte means to parse_group(). All zeros for the packets that it leaves alone. */
static struct {
	u32 atoms[256];
	u8 nr_atoms[256];
	u8 address_size[256];
	u8 address_age[256];
} headers;

/* By the size of an A64 or A32 address packet: the bits that it keeps, and those that it has. */
static const struct {
	u64 kept, second_byte, upper_bytes;
} address_forms[] = {
	[0] = { ~0ULL, 0, 0 },
	[1] = { ~0ULL, 0, 0 },
	[2] = { ~0x1ffULL, 0, 0 },
	[3] = { ~0x1ffffULL, 0xff00, 0 },
	[5] = { ~0xffffffffULL, 0x7f00, 0xffff0000 },
	[9] = { 0, 0x7f00, ~0xffffULL },
};

static void init_headers(void)
{
	for (unsigned int header = CS_PACKET_ATOMS; header <= 0xff; header++) {
		u32 atoms = cs_packet__atoms(header);

		headers.nr_atoms[header] = cs_atoms__count(atoms);
		headers.atoms[header] = atoms ^ BIT(headers.nr_atoms[header]);
	}
	for (unsigned int age = 0; age < 3; age++) {
		headers.address_size[0x90 + age] = 1;
		headers.address_age[0x90 + age] = age;
	}
	headers.address_size[CS_PACKET_SHORT_ADDRESS] = 2;
	headers.address_size[0x9a] = 5;
	headers.address_size[0x9d] = 9;
}

void cs_bulk__init(void)
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, init_headers);
}

/* Where parsing has got to. */
struct cursor {
	const u8 *next;
	struct cs_element *out;
	/* The end of the room for elements, and the last pair that was folded. */
	cs_folded_pair *pairs;
	u64 timestamp;
};

/*
 * If @bytes start with a timestamp packet that changes at most the low 21 bits, apply it to a
 * @folded time and return its size. Otherwise 0.
 */
static __always_inline unsigned int fold_timestamp(u64 bytes, u32 *folded)
{
	u32 payload = bytes >> 8, last = ~payload & 0x808080;

	/* They are close together, so the CPU can guess the size and go on to the next packet. */
	if (likely((bytes & 0x80ff) == CS_PACKET_TIMESTAMP)) {
		*folded = (*folded & ~0x7f) | (payload & 0x7f);
		return 2;
	}
	if ((u8)bytes != CS_PACKET_TIMESTAMP || unlikely(!last))
		return 0;

	*folded ^= (*folded ^ payload) & (last ^ (last - 1)) & CS_FOLDED_TIME_BITS;
	return 2 + (unsigned int)__builtin_ctz(last) / 8;
}

static __always_inline void parse_timestamp(struct cursor *at)
{
	u32 folded = cs_shortcut__fold_time(at->timestamp);
	unsigned int size = fold_timestamp(get_unaligned_le64(at->next), &folded);

	if (!size)
		return;

	at->next += size;
	at->timestamp = cs_shortcut__unfold_time(folded, at->timestamp);
	*at->out++ = (struct cs_element){ .value = at->timestamp, .type = CS_ELEMENT_TIMESTAMP };
}

static __always_inline size_t room(const struct cursor *at)
{
	return (size_t)((char *)at->pairs - (char *)at->out) / sizeof(*at->out);
}

/* A shortcut, up to its last pair's atom packet. */
struct folded {
	u32 atoms, nr_atoms, nr_pairs;
};

/*
 * Fold pairs of a timestamp and an atom packet for as long as time does not go back. The last
 * packet is left for parse_group(). There may be no pair.
 */
static __always_inline struct folded fold_pairs(struct cursor *at)
{
	u32 time = cs_shortcut__fold_time(at->timestamp), count = 0, nr_pairs;
	cs_folded_pair *pairs = at->pairs;
	const u8 *next = at->next;
	u64 atoms = 0;

	while (count < CS_SHORTCUT_PAIRS) {
		u32 later = time, size = fold_timestamp(get_unaligned_le64(next), &later);
		u32 header = next[size];

		if (!size || header < CS_PACKET_ATOMS || unlikely(later < time))
			break;

		time = later;
		*--pairs = header << 24 | time;
		atoms |= (u64)headers.atoms[header] << count;
		count += headers.nr_atoms[header];
		next += size + 1;
	}
	nr_pairs = at->pairs - pairs;
	if (!nr_pairs)
		return (struct folded){};

	at->next = next - 1;
	at->pairs = pairs;
	at->timestamp = cs_shortcut__unfold_time(time, at->timestamp);
	count -= headers.nr_atoms[*at->next];
	return (struct folded){ atoms & (BIT(count) - 1), count, nr_pairs };
}

static __always_inline void put_shortcut(struct cursor *at, struct folded stretch,
					 struct cs_element flow)
{
	u64 atoms = stretch.atoms | (u64)(flow.atoms & ~CS_ATOMS_TARGET) << stretch.nr_atoms;

	at->out[0] = (struct cs_element){
		.value = at->timestamp,
		.atoms = atoms < CS_ATOMS_TARGET ? atoms | (flow.atoms & CS_ATOMS_TARGET) : 0,
		.type = CS_ELEMENT_SHORTCUT,
		.info = stretch.nr_atoms,
	};
	at->out[1] = (struct cs_element){
		.value = flow.value,
		.atoms = flow.atoms,
		.type = CS_ELEMENT_FLOW,
		.info = cs_shortcut__locate(at->out, at->pairs + stretch.nr_pairs - 1,
					    stretch.nr_pairs),
	};
	at->out += 2;
}

/*
 * Nearly all trace is a few atom packets and then an address, in no order that a branch predictor
 * could learn. So take up to four atom packets and an optional address at a time, with no branch
 * that depends on which they are. Returns false at any other packet.
 */
static __always_inline bool parse_group(struct cursor *at, u64 *history, unsigned int *newest,
					struct cs_element *flow)
{
	u64 bytes = get_unaligned_le64(at->next);
	u64 others = (~(bytes & bytes << 1) & 0x80808080) | BIT_ULL(39);
	unsigned int shift = __builtin_ctzll(others) - 7, count = 0, size;
	u32 packets = bytes & ((others ^ (others - 1)) >> 8);
	u64 atoms = 0, payload, addr;
	u8 header;

#pragma GCC unroll 4
	for (int i = 0; i < 32; i += 8) {
		atoms |= (u64)headers.atoms[packets >> i & 0xff] << (count & 63);
		count += headers.nr_atoms[packets >> i & 0xff];
	}
	if (unlikely(count > CS_ATOMS_MAX)) {
		atoms = headers.atoms[packets & 0xff];
		count = headers.nr_atoms[packets & 0xff];
		shift = 8;
	}

	bytes >>= shift;
	header = bytes;
	size = headers.address_size[header] +
	       ((bytes & 0x80ff) == (0x8000 | CS_PACKET_SHORT_ADDRESS));
	if (unlikely(!(shift | size)))
		return false;

	at->next += shift / 8;
	payload = get_unaligned_le64(at->next + 1);
	at->next += size;

	addr = (payload & 0x7f) << 2 | (payload & address_forms[size].second_byte) << 1 |
	       (payload & address_forms[size].upper_bytes);
	addr ^= (addr ^ history[(*newest - headers.address_age[header]) % 4]) &
		address_forms[size].kept;
	/* With no address, this writes the spare place in the ring. */
	history[(*newest + 1) % 4] = addr;
	*newest += !!size;

	*flow = (struct cs_element){
		.value = addr,
		.atoms = atoms | 1U << count | (u32) !!size << 31,
		.type = CS_ELEMENT_FLOW,
	};
	return true;
}

/* Groups, and the timestamps between them. Stops at any other packet. */
static noinline struct cs_element *
parse_timed_flow(struct cs_parser *parser, struct cs_element *out, struct cs_element **out_end)
{
	struct cursor at = { parser->window + parser->pos, out, (cs_folded_pair *)*out_end,
			     parser->timestamp };
	const u8 *end = parser->window + parser->len - CS_BULK_BYTES;
	unsigned int newest = parser->newest;

	while (at.next <= end && room(&at) >= CS_BULK_ROOM) {
		const u8 *start = at.next;
		struct folded stretch = {};
		struct cs_element flow;

		if (parser->config.shortcuts)
			stretch = fold_pairs(&at);
		if (!stretch.nr_pairs)
			parse_timestamp(&at);

		if (!parse_group(&at, parser->history, &newest, &flow)) {
			if (at.next == start)
				break;
		} else if (stretch.nr_pairs) {
			put_shortcut(&at, stretch, flow);
		} else {
			*at.out++ = flow;
		}
	}
	*out_end = at.out + room(&at);
	parser->timestamp = at.timestamp;
	parser->pos = at.next - parser->window;
	parser->newest = newest;
	return at.out;
}

/* The same, where there are no timestamps. */
static noinline struct cs_element *parse_flow(struct cs_parser *parser, struct cs_element *out,
					      const struct cs_element *out_end)
{
	struct cursor at = { .next = parser->window + parser->pos, .out = out };
	const u8 *end = parser->window + parser->len - CS_BULK_BYTES;
	unsigned int newest = parser->newest;

	while (at.next <= end && at.out < out_end &&
	       parse_group(&at, parser->history, &newest, at.out))
		at.out++;
	parser->pos = at.next - parser->window;
	parser->newest = newest;
	return at.out;
}

struct cs_element *cs_bulk__parse(struct cs_parser *parser, struct cs_element *out,
				  struct cs_element **end)
{
	if (parser->timestamp && !parser->await_marker)
		return parse_timed_flow(parser, out, end);
	return parse_flow(parser, out, *end);
}
