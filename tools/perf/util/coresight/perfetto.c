// SPDX-License-Identifier: GPL-2.0
/* Slices as Perfetto's protobuf: a Trace message is just one TracePacket after another. */
#include "slices.h"
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <string.h>

/* The numbers of the fields, from protos/perfetto/trace/ in Perfetto's source. */
enum {
	TRACE_PACKET = 1,

	PACKET_TIMESTAMP = 8,
	PACKET_SEQUENCE_ID = 10,
	PACKET_TRACK_EVENT = 11,
	PACKET_INTERNED_DATA = 12,
	PACKET_SEQUENCE_FLAGS = 13,
	PACKET_TRACK_DESCRIPTOR = 60,

	EVENT_TYPE = 9,
	EVENT_NAME_IID = 10,
	EVENT_TRACK_UUID = 11,

	INTERNED_EVENT_NAMES = 2,
	NAME_IID = 1,
	NAME_NAME = 2,

	TRACK_UUID = 1,
	TRACK_NAME = 2,
	TRACK_PROCESS = 3,
	TRACK_THREAD = 4,

	PROCESS_PID = 1,
	PROCESS_NAME = 6,
	THREAD_PID = 1,
	THREAD_TID = 2,
	THREAD_NAME = 5,
};

enum event_type {
	SLICE_BEGIN = 1,
	SLICE_END = 2,
	INSTANT = 3,
};

#define STATE_CLEARED 1
#define NEEDS_STATE   2

#define WIRE_VARINT 0
#define WIRE_BYTES  2

/* A longer name is cut. */
#define MAX_NAME    SZ_4K
#define PACKET_SIZE (MAX_NAME + 128)

/* Above any track's ID. */
#define PROCESS_UUID(pid) (1ULL << 62 | (u32)(pid))

struct perfetto {
	struct slice_writer writer;
	u64 nr_names;
	bool has_begun;
};

/*
 * These write backwards from @end, so that a message's length is known by the time that it is due.
 */

static __always_inline u8 *prepend_varint(u8 *end, u64 value)
{
	u8 *start = end - (value < 0x80 ? 1 : (70 - __builtin_clzll(value)) / 7), *at = start;

	for (; value >= 0x80; value >>= 7)
		*at++ = value | 0x80;
	*at = value;
	return start;
}

static __always_inline u8 *prepend_number(u8 *end, int field, u64 value)
{
	return prepend_varint(prepend_varint(end, value), field << 3 | WIRE_VARINT);
}

/* Make a field of the bytes from @start to @end. */
static __always_inline u8 *enclose(u8 *start, const u8 *end, int field)
{
	return prepend_varint(prepend_varint(start, end - start), field << 3 | WIRE_BYTES);
}

static u8 *prepend_string(u8 *end, int field, const char *string)
{
	size_t length = strnlen(string, MAX_NAME);

	return enclose(memcpy(end - length, string, length), end, field);
}

static __always_inline void put_packet(struct perfetto *perfetto, u8 *start, const u8 *end,
				       int flags)
{
	if (unlikely(!perfetto->has_begun))
		flags |= STATE_CLEARED;
	perfetto->has_begun = true;

	if (flags)
		start = prepend_number(start, PACKET_SEQUENCE_FLAGS, flags);
	start = enclose(prepend_number(start, PACKET_SEQUENCE_ID, 1), end, TRACE_PACKET);
	fwrite_unlocked(start, 1, end - start, perfetto->writer.fp);
}

static void put_track(struct perfetto *perfetto, u8 *start, const u8 *end, u64 uuid)
{
	start = enclose(prepend_number(start, TRACK_UUID, uuid), end, PACKET_TRACK_DESCRIPTOR);
	put_packet(perfetto, start, end, /*flags=*/0);
}

static void name(struct slice_writer *writer, struct track *track)
{
	struct perfetto *perfetto = container_of(writer, struct perfetto, writer);
	u8 packet[PACKET_SIZE], *end = packet + sizeof(packet), *start;
	char text[128];

	/* Perfetto would take these for one thread, or for one of the host's. */
	if (track->tid <= 0 || track->pid <= 0 || track->vm) {
		int length = track->vm ? scnprintf(text, sizeof(text), "guest %d: ", track->vm) : 0;

		scnprintf(text + length, sizeof(text) - length, track->tid ? "%s %d" : "%s, CPU %d",
			  track->comm, track->tid ?: track->cpu);
		put_track(perfetto, prepend_string(end, TRACK_NAME, text), end, track->id);
		return;
	}

	if (track->tid == track->pid) {
		start = prepend_string(end, PROCESS_NAME, track->comm);
		start = enclose(prepend_number(start, PROCESS_PID, track->pid), end, TRACK_PROCESS);
		put_track(perfetto, start, end, PROCESS_UUID(track->pid));
	}
	start = prepend_number(prepend_string(end, THREAD_NAME, track->comm), THREAD_TID,
			       track->tid);
	start = enclose(prepend_number(start, THREAD_PID, track->pid), end, TRACK_THREAD);
	put_track(perfetto, start, end, track->id);
}

static noinline void intern(struct perfetto *perfetto, struct label *label)
{
	u8 packet[PACKET_SIZE], *end = packet + sizeof(packet), *start;

	label->note = ++perfetto->nr_names;
	start = prepend_number(prepend_string(end, NAME_NAME, label->name), NAME_IID, label->note);
	start = enclose(enclose(start, end, INTERNED_EVENT_NAMES), end, PACKET_INTERNED_DATA);
	put_packet(perfetto, start, end, NEEDS_STATE);
}

static __always_inline void put_event(struct slice_writer *writer, enum event_type type,
				      const struct track *track, struct label *label, u64 time)
{
	struct perfetto *perfetto = container_of(writer, struct perfetto, writer);
	u8 packet[64], *end = packet + sizeof(packet);
	u8 *start = prepend_number(end, EVENT_TRACK_UUID, track->id);

	if (label && unlikely(!label->note))
		intern(perfetto, label);
	if (label)
		start = prepend_number(start, EVENT_NAME_IID, label->note);
	start = enclose(prepend_number(start, EVENT_TYPE, type), end, PACKET_TRACK_EVENT);
	put_packet(perfetto, prepend_number(start, PACKET_TIMESTAMP, time), end, NEEDS_STATE);
}

static void begin(struct slice_writer *writer, struct track *track, struct slice *slice, u64 time)
{
	put_event(writer, SLICE_BEGIN, track, slice->label, time);
}

static void end(struct slice_writer *writer, const struct track *track, u64 time)
{
	put_event(writer, SLICE_END, track, NULL, time);
}

static void instant(struct slice_writer *writer, const struct track *track, struct label *label,
		    u64 time)
{
	put_event(writer, INSTANT, track, label, time);
}

int perfetto__write(const struct input *input, FILE *fp)
{
	struct perfetto perfetto = {
		.writer = { .fp = fp,
			    .name = name,
			    .begin = begin,
			    .end = end,
			    .instant = instant },
	};

	return slices__play(input, &perfetto.writer);
}
