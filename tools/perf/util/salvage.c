// SPDX-License-Identifier: GPL-2.0
#include "salvage.h"
#include "debug.h"
#include "header.h"
#include "session.h"
#include <byteswap.h>
#include <inttypes.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include <sys/stat.h>
#include <unistd.h>

static bool read_u64(const struct perf_header *header, int fd, u64 offset, u64 *value)
{
	if (pread(fd, value, sizeof(*value), offset) != sizeof(*value))
		return false;
	if (header->needs_swap)
		*value = bswap_64(*value);
	return true;
}

/* The features are written last, and in the order of their table. */
static bool has_all_features(const struct perf_header *header, int fd, u64 file_size)
{
	unsigned int nr = bitmap_weight(header->adds_features, HEADER_FEAT_BITS);
	u64 last = header->feat_offset + (nr - 1) * sizeof(struct perf_file_section), offset, size;

	return !nr || (read_u64(header, fd, last, &offset) &&
		       read_u64(header, fd, last + sizeof(u64), &size) && offset <= file_size &&
		       size <= file_size - offset);
}

static u64 end_of_records(struct perf_header *header, int fd, u64 end)
{
	u64 at = header->data_offset, payload;
	struct perf_event_header record;

	while (at < end && pread(fd, &record, sizeof(record), at) == sizeof(record)) {
		if (header->needs_swap)
			perf_event_header__bswap(&record);
		if (record.size < sizeof(record) || record.size > end - at)
			break;

		if (record.type == PERF_RECORD_AUXTRACE_INFO)
			perf_header__set_feat(header, HEADER_AUXTRACE);
		if (record.type == PERF_RECORD_COMPRESSED ||
		    record.type == PERF_RECORD_COMPRESSED2) {
			perf_header__set_feat(header, HEADER_COMPRESSED);
			header->env.comp_type = PERF_COMP_ZSTD;
			header->env.comp_mmap_len = PERF_ASSUMED_RING_SIZE;
		}

		/* The start of a trace is worth having without its end. */
		payload = 0;
		if (record.type == PERF_RECORD_AUXTRACE)
			read_u64(header, fd, at + sizeof(record), &payload);
		at += record.size;
		at += min(payload, end - at);
	}
	return at;
}

bool perf_header__salvage(struct perf_header *header, const struct perf_file_header *file_header,
			  int fd)
{
	u64 size = file_header->data.size, room;
	struct stat st;

	/* perf's own tests want an error for any other file that was once whole. */
	if (size && !perf_header__has_feat(header, HEADER_AUXTRACE))
		return false;

	/* A block device has no size to go by. */
	if (fstat(fd, &st) || !S_ISREG(st.st_mode))
		st.st_size = size ? INT64_MAX : 0;

	room = st.st_size - min_t(u64, header->data_offset, st.st_size);
	if (size && size <= room && has_all_features(header, fd, st.st_size))
		return false;

	bitmap_zero(header->adds_features, HEADER_FEAT_BITS);
	header->feat_offset = 0;
	header->data_size = end_of_records(header, fd,
					   header->data_offset + min(size ?: room, room)) -
			    header->data_offset;
	pr_warning("WARNING: The file is cut short. Reading the %" PRIu64
		   " bytes of records that it has, without its build IDs and other headers.\n",
		   header->data_size);
	return true;
}
