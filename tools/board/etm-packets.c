// SPDX-License-Identifier: GPL-2.0
#include "etm-packets.h"
#include <string.h>

#define MAX_ATOMS_IN_PACKET	   24
#define EXCEPTION_TRANSACTION_FAIL 24

/* The headers of one kind of address packet. Each but @match is one more for T32. */
struct address_headers {
	uint8_t match, brief, low_half, whole;
};

static const struct address_headers target_headers = { 0x90, 0x95, 0x9a, 0x9d };
static const struct address_headers source_headers = { 0xb0, 0xb4, 0xb6, 0xb8 };
static const struct address_headers q_headers = { 0xa0, 0xa5, 0xaa, 0 };

static void put(struct etm_packets *p, uint8_t byte)
{
	bytes__put(&p->out, byte);
	p->since_sync++;
}

static void put_le(struct etm_packets *p, uint64_t value, unsigned int size)
{
	bytes__put_le(&p->out, value, size);
	p->since_sync += size;
}

static void put_count(struct etm_packets *p, uint32_t count)
{
	for (; count > 0x7f; count >>= 7)
		put(p, count | 0x80);
	put(p, count);
}

/* One element too many commits the oldest, with no packet to say so. */
static void add_element(struct etm_packets *p)
{
	if (p->unresolved < p->max_speculation)
		p->unresolved++;
}

static void resolve(struct etm_packets *p, unsigned int count)
{
	p->unresolved -= count < p->unresolved ? count : p->unresolved;
}

/* Choose the packet that holds most of the @available oldest @atoms. Returns how many. */
static unsigned int pack_atoms(uint64_t atoms, unsigned int available, uint8_t *header)
{
	static const uint8_t fives[32] = {
		[0x00] = 0xd5, [0x0a] = 0xd6, [0x15] = 0xd7, [0x1e] = 0xf5
	};
	static const uint8_t fours[16] = { [0xe] = 0xdc, [0x0] = 0xdd, [0xa] = 0xde, [0x5] = 0xdf };
	static const uint8_t any_pattern[] = { [1] = 0xf6, [2] = 0xd8, [3] = 0xf8 };
	unsigned int count = available < MAX_ATOMS_IN_PACKET ? available : MAX_ATOMS_IN_PACKET;
	unsigned int run = __builtin_ctzll(~atoms | 1ULL << (count - 1));

	if (run >= 3) {
		*header = (atoms >> run & 1 ? 0xc0 : 0xe0) + run - 3;
		return run + 1;
	}
	if (count >= 5 && fives[atoms & 31]) {
		*header = fives[atoms & 31];
		return 5;
	}
	if (count >= 4 && fours[atoms & 15]) {
		*header = fours[atoms & 15];
		return 4;
	}
	count = count < 3 ? count : 3;
	*header = any_pattern[count] | (atoms & ((1 << count) - 1));
	return count;
}

static void put_atom_packet(struct etm_packets *p)
{
	uint8_t header;
	unsigned int count = pack_atoms(p->atoms, p->nr_atoms, &header);

	put(p, header);
	p->atoms >>= count;
	p->nr_atoms -= count;
}

void etm_packets__atom(struct etm_packets *p, bool taken)
{
	p->atoms |= (uint64_t)taken << p->nr_atoms;
	add_element(p);
	if (++p->nr_atoms == MAX_ATOMS_IN_PACKET)
		put_atom_packet(p);
}

void etm_packets__flush(struct etm_packets *p)
{
	while (p->nr_atoms)
		put_atom_packet(p);
}

void etm_packets__byte(struct etm_packets *p, uint8_t byte)
{
	etm_packets__flush(p);
	put(p, byte);
}

void etm_packets__sync(struct etm_packets *p)
{
	bool counting = p->cycle_threshold;

	etm_packets__flush(p);
	p->since_sync = 0;
	put_le(p, 0, 11);
	put(p, 0x80);

	/* A bit for each section that follows: flags, speculation depth and cycle threshold. */
	put(p, 0x01);
	put(p, 0x01 | (p->unresolved ? 0x04 : 0) | (counting ? 0x08 : 0));
	put(p, counting);
	if (p->unresolved)
		put_count(p, p->unresolved);
	if (counting)
		put_count(p, p->cycle_threshold);

	memset(p->history, 0, sizeof(p->history));
	p->has_timestamp = false;
}

void etm_packets__trace_on(struct etm_packets *p)
{
	etm_packets__byte(p, 0x04);
}

static void drop_unresolved(struct etm_packets *p, uint8_t extension)
{
	etm_packets__byte(p, 0x00);
	put(p, extension);
	p->unresolved = 0;
}

void etm_packets__overflow(struct etm_packets *p)
{
	drop_unresolved(p, 0x05);
}

void etm_packets__discard(struct etm_packets *p)
{
	drop_unresolved(p, 0x03);
}

static void remember(struct etm_packets *p, uint64_t addr)
{
	p->history[2] = p->history[1];
	p->history[1] = p->history[0];
	p->history[0] = addr;
}

static void put_long_address(struct etm_packets *p, uint8_t header, uint64_t addr,
			     unsigned int size)
{
	bool t32 = addr & 1;

	etm_packets__byte(p, header + t32);
	put(p, addr >> (t32 ? 1 : 2) & 0x7f);
	put(p, t32 ? addr >> 8 : addr >> 9 & 0x7f);
	put_le(p, addr >> 16, size - 2);
}

static int find_in_history(const struct etm_packets *p, uint64_t addr)
{
	for (int i = 0; i < ETM_HISTORY; i++) {
		if (p->history[i] == addr)
			return i;
	}
	return -1;
}

static void put_address(struct etm_packets *p, const struct address_headers *headers, uint64_t addr)
{
	bool t32 = addr & 1;
	unsigned int shift = t32 ? 1 : 2;
	uint64_t changed = addr ^ p->history[0];
	int match = find_in_history(p, addr);

	if (match >= 0) {
		etm_packets__byte(p, headers->match + match);
	} else if (!(changed >> (shift + 7))) {
		etm_packets__byte(p, headers->brief + t32);
		put(p, addr >> shift & 0x7f);
	} else if (!(changed >> (shift + 15))) {
		etm_packets__byte(p, headers->brief + t32);
		put(p, addr >> shift | 0x80);
		put(p, addr >> (shift + 7));
	} else if (!(changed >> 32)) {
		put_long_address(p, headers->low_half, addr, 4);
	} else {
		put_long_address(p, headers->whole, addr, 8);
	}
	remember(p, addr);
}

void etm_packets__address(struct etm_packets *p, uint64_t addr)
{
	put_address(p, &target_headers, addr);
}

static void put_context(struct etm_packets *p, const struct etm_context *context)
{
	const bool non_secure = true;

	put(p, context->el | !context->aarch32 << 4 | non_secure << 5 | context->has_vmid << 6 |
		       context->has_context_id << 7);
	if (context->has_vmid)
		put_le(p, context->vmid, p->vmid_bytes);
	if (context->has_context_id)
		put_le(p, context->context_id, 4);
}

void etm_packets__context(struct etm_packets *p, const struct etm_context *context)
{
	etm_packets__byte(p, 0x81);
	put_context(p, context);
}

void etm_packets__address_context(struct etm_packets *p, uint64_t addr,
				  const struct etm_context *context)
{
	/* The high half is inherited in AArch64 and zero in AArch32, so both must agree. */
	if ((addr | p->history[0]) >> 32)
		put_long_address(p, 0x85, addr, 8);
	else
		put_long_address(p, 0x82, addr, 4);
	remember(p, addr);
	put_context(p, context);
}

void etm_packets__exception(struct etm_packets *p, enum etm_exception type, uint64_t return_addr)
{
	etm_packets__byte(p, 0x06);
	put(p, type << 1 | 1);
	etm_packets__address(p, return_addr);
	add_element(p);
}

void etm_packets__exception_return(struct etm_packets *p)
{
	if (!p->ete)
		etm_packets__byte(p, 0x07);
}

void etm_packets__timestamp(struct etm_packets *p, uint64_t timestamp)
{
	uint64_t changed = p->has_timestamp ? timestamp ^ p->timestamp : UINT64_MAX;

	p->timestamp = timestamp;
	p->has_timestamp = true;

	etm_packets__byte(p, 0x02);
	for (int i = 0; i < 8; i++, timestamp >>= 7) {
		changed >>= 7;
		if (!changed) {
			put(p, timestamp & 0x7f);
			return;
		}
		put(p, timestamp | 0x80);
	}
	/* A ninth byte is always the last, and so has eight bits of value. */
	put(p, timestamp);
}

void etm_packets__timestamp_marker(struct etm_packets *p)
{
	etm_packets__byte(p, 0x88);
}

void etm_packets__cycles(struct etm_packets *p, uint32_t cycles, unsigned int commit)
{
	uint32_t excess = cycles - p->cycle_threshold;
	/* The brief forms count from 1, so a commit of 0 wraps and takes the long one. */
	unsigned int field = p->cycles_commit ? commit - 1 : 0;

	if (excess < 4 && field < 4) {
		etm_packets__byte(p, 0x10 | field << 2 | excess);
	} else if (excess < 16 && field < 16) {
		etm_packets__byte(p, 0x0c);
		put(p, field << 4 | excess);
	} else {
		etm_packets__byte(p, 0x0e);
		if (p->cycles_commit)
			put_count(p, commit);
		put_count(p, excess);
	}
	if (p->cycles_commit)
		resolve(p, commit);
}

void etm_packets__commit(struct etm_packets *p, unsigned int count)
{
	etm_packets__byte(p, 0x2d);
	put_count(p, count);
	resolve(p, count);
}

void etm_packets__cancel(struct etm_packets *p, unsigned int count, bool mispredict)
{
	static const uint8_t with_mispredict[] = { 0x30, 0x34, 0x38, 0x3a, 0x3c, 0x3e };

	if (mispredict && count < sizeof(with_mispredict)) {
		etm_packets__byte(p, with_mispredict[count]);
	} else {
		etm_packets__byte(p, 0x2e | mispredict);
		put_count(p, count);
	}
	resolve(p, count);
}

void etm_packets__q(struct etm_packets *p, uint32_t count, uint64_t addr)
{
	/* No Q packet has room for 64 bits of address, so those follow on their own. */
	if (find_in_history(p, addr) < 0 && (addr ^ p->history[0]) >> 32) {
		etm_packets__byte(p, 0xac);
		put_count(p, count);
		etm_packets__address(p, addr);
	} else {
		put_address(p, &q_headers, addr);
		put_count(p, count);
	}
	add_element(p);
}

void etm_packets__source_address(struct etm_packets *p, uint64_t addr)
{
	put_address(p, &source_headers, addr);
	add_element(p);
}

void etm_packets__transaction_start(struct etm_packets *p)
{
	etm_packets__byte(p, 0x0a);
}

void etm_packets__transaction_commit(struct etm_packets *p)
{
	etm_packets__byte(p, 0x0b);
}

void etm_packets__transaction_fail(struct etm_packets *p)
{
	const uint8_t unknown_address = 0x70;

	etm_packets__byte(p, 0x06);
	put(p, EXCEPTION_TRANSACTION_FAIL << 1 | 1);
	put(p, unknown_address);
	remember(p, 0);
}

void etm_packets__instrumentation(struct etm_packets *p, uint8_t el, uint64_t value)
{
	etm_packets__byte(p, 0x09);
	put(p, el);
	put_le(p, value, 8);
}
