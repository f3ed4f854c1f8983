// SPDX-License-Identifier: GPL-2.0
#include "fragments.h"
#include "decoder/frames.h"
#include "decoder/packet.h"
#include <linux/kernel.h>
#include <perf/event.h>
#include <stdlib.h>
#include <string.h>

#define LOSS_FLAGS (PERF_AUX_FLAG_TRUNCATED | PERF_AUX_FLAG_PARTIAL | PERF_AUX_FLAG_COLLISION)

/* How far a ring has been cut. There is one beside the first buffer of each. */
struct ring {
	u64 offset;
	size_t drained;
	/* The flags of its last AUX record, if it has had one. */
	u64 flags;
	bool has_flags;
};

struct cutter {
	struct cs_fragments *fragments;
	const struct cs_buffers *buffers;
	struct ring *rings;
};

/* The end of the bytes that the buffers hold without a break from @buffer on, up to @end. */
static u64 unbroken_end(const struct cs_buffers *buffers, const struct cs_buffer *buffer, u64 end)
{
	const struct cs_buffer *last = &buffers->list.items[buffers->list.nr - 1];

	while (buffer->end < end && buffer < last && buffer[1].start == buffer->end &&
	       !cs_buffer__compare_rings(buffer, buffer + 1))
		buffer++;
	return min(buffer->end, end);
}

static int add_bytes(struct cutter *cutter, struct cs_fragment fragment,
		     const struct cs_buffer *buffer, u64 start, u64 end)
{
	u8 *copy;

	fragment.data = cs_buffers__data(cutter->buffers, buffer, start);
	fragment.size = end - start;
	fragment.ring_offset = start;
	fragment.file_offset = buffer->file_offset;
	fragment.tid = buffer->tid;
	fragment.is_copy = end > buffer->end;
	if (!fragment.is_copy)
		return cs_array__add(&cutter->fragments->list, fragment);

	fragment.data = copy = malloc(fragment.size);
	if (!copy || cs_array__add(&cutter->fragments->list, fragment)) {
		free(copy);
		return -ENOMEM;
	}
	for (u64 at = start; at < end; at = buffer++->end)
		memcpy(copy + (at - start), cs_buffers__data(cutter->buffers, buffer, at),
		       min(buffer->end, end) - at);
	return 0;
}

/* Add what the buffers hold of an AUX record's bytes, and mark what they lack as lost. */
static int cut_record(struct cutter *cutter, struct cs_fragment fragment,
		      const struct cs_buffer *ring, u64 start, u64 end)
{
	bool lost_after = fragment.lost_after;
	const struct cs_buffer *buffer;
	u64 at = start;

	while (at < end && (buffer = cs_buffers__find(cutter->buffers, ring, at)) &&
	       buffer->start < end) {
		u64 from = max(at, buffer->start), to = unbroken_end(cutter->buffers, buffer, end);
		int err;

		/* A snapshot may begin within a frame. */
		if (!fragment.raw)
			from += (start - from) % CS_FRAME_SIZE;
		buffer = cs_buffers__find(cutter->buffers, ring, from);
		if (from < to) {
			fragment.lost_before |= from > at;
			fragment.lost_after = to < end || lost_after;
			err = add_bytes(cutter, fragment, buffer, from, to);
			if (err)
				return err;
		}
		at = to;
	}

	if (at > start || (start == end && !fragment.lost_before && !lost_after))
		return 0;
	fragment.lost_before = true;
	fragment.lost_after = false;
	return cs_array__add(&cutter->fragments->list, fragment);
}

static size_t padding(const u8 *data, size_t size, bool zeros)
{
	size_t at = 0;

	while (at < size && (data[at] == CS_PACKET_IGNORE || (zeros && !data[at])))
		at++;
	return at;
}

/* Add the bytes up to @end that no AUX record has claimed. Their records may have been lost. */
static int cut_unclaimed(struct cutter *cutter, const struct cs_buffer *first, u64 end,
			 size_t drained)
{
	struct ring *ring = &cutter->rings[first - cutter->buffers->list.items];
	const struct cs_buffer *buffer;

	while (ring->offset < end &&
	       (buffer = cs_buffers__find(cutter->buffers, first, ring->offset)) &&
	       buffer->start < end) {
		u64 from = max(ring->offset, buffer->start), to = min(end, buffer->end);
		const u8 *data = cs_buffers__data(cutter->buffers, buffer, from);
		struct cs_fragment fragment = {
			.cpu = buffer->cpu,
			.per_thread = buffer->cpu < 0,
			.previous = ring->drained,
			.drained = drained,
			.is_unclaimed = true,
			.raw = ring->flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
		};

		ring->offset = to;
		if (padding(data, to - from, /*zeros=*/true) == to - from)
			continue;
		/* Raw trace starts with a sync packet's zeros, and frames with an ID. */
		if (!ring->has_flags)
			fragment.raw = !data[padding(data, to - from, /*zeros=*/false)];
		if (add_bytes(cutter, fragment, buffer, from, to))
			return -ENOMEM;
	}
	return 0;
}

/*
 * Where the ring is nearly full, the ETB's driver keeps a number of words, not of frames, and
 * writes a barrier over the first four. Returns the start of the first frame that is whole.
 */
static u64 first_whole_frame(const struct cs_buffers *buffers, const struct cs_buffer *holder,
			     u64 start, u64 end)
{
	if (!holder || holder->start > start || !((end - start) % CS_FRAME_SIZE) ||
	    min(holder->end, end) - start < CS_FRAME_SIZE ||
	    !cs_frames__is_barrier(cs_buffers__data(buffers, holder, start)))
		return start;
	return start + CS_FRAME_SIZE + (end - start) % CS_FRAME_SIZE;
}

static int cut_aux(struct cutter *cutter, const struct cs_record *record, size_t position)
{
	const struct perf_record_aux *aux = &record->event->aux;
	struct cs_buffer key = { .cpu = record->cpu };
	const struct cs_buffer *first = key.cpu < 0 ? NULL :
						      cs_buffers__find(cutter->buffers, &key, 0);
	const struct cs_buffer *holder;
	u64 start = aux->aux_offset, end = start + aux->aux_size;
	struct cs_fragment fragment = {
		.cpu = record->cpu,
		.tid = record->tid,
		.drained = position,
		.raw = aux->flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW,
	};

	/* In a snapshot, the drivers report the offset of the end. */
	if (aux->flags & PERF_AUX_FLAG_OVERWRITE) {
		end = aux->aux_offset;
		start = end - min_t(u64, aux->aux_size, end);
	}

	/* A full ETR keeps the newest trace, and a full TRBE the oldest. */
	fragment.lost_before = !fragment.raw && (aux->flags & PERF_AUX_FLAG_TRUNCATED);
	fragment.lost_after = aux->flags & LOSS_FLAGS &
			      ~(fragment.raw ? 0 : PERF_AUX_FLAG_TRUNCATED);

	if (!first) {
		key = (struct cs_buffer){ .cpu = -1, .tid = record->tid };
		first = cs_buffers__find(cutter->buffers, &key, 0);
		fragment.per_thread = first;
	}
	holder = cs_buffers__find(cutter->buffers, &key, start);
	if (first) {
		struct ring *ring = &cutter->rings[first - cutter->buffers->list.items];

		ring->flags = aux->flags;
		ring->has_flags = true;
		/* A record whose bytes are nowhere says nothing of where the ring has got to. */
		if (holder && holder->start < end) {
			if (cut_unclaimed(cutter, first, start, position))
				return -ENOMEM;
			/* No byte is used twice. */
			start = max(start, ring->offset);
			ring->offset = max(ring->offset, end);
		}
		fragment.previous = ring->drained;
		ring->drained = position + 1;
	}
	if (fragment.lost_before && start < end)
		start = first_whole_frame(cutter->buffers,
					  cs_buffers__find(cutter->buffers, &key, start), start,
					  end);
	return cut_record(cutter, fragment, &key, start, max(start, end));
}

int cs_fragments__init(struct cs_fragments *fragments, const struct cs_buffers *buffers,
		       const struct cs_sideband *sideband)
{
	struct cutter cutter = {
		.fragments = fragments,
		.buffers = buffers,
		.rings = calloc(buffers->list.nr + 1, sizeof(struct ring)),
	};
	int err = cutter.rings ? 0 : -ENOMEM;

	for (size_t i = 0; !err && i < sideband->records.nr; i++) {
		if (sideband->records.items[i].event->header.type == PERF_RECORD_AUX)
			err = cut_aux(&cutter, &sideband->records.items[i], i);
	}
	for (size_t i = 0; !err && i < buffers->list.nr; i++) {
		const struct cs_buffer *buffer = &buffers->list.items[i];

		if (!i || cs_buffer__compare_rings(buffer - 1, buffer))
			err = cut_unclaimed(&cutter, buffer, UINT64_MAX, sideband->records.nr);
	}
	free(cutter.rings);
	return err;
}

void cs_fragments__exit(struct cs_fragments *fragments)
{
	cs_array__for_each(fragment, &fragments->list) {
		if (fragment->is_copy)
			free((void *)fragment->data);
	}
	free(fragments->list.items);
	*fragments = (struct cs_fragments){};
}
