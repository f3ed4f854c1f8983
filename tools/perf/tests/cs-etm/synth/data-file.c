// SPDX-License-Identifier: GPL-2.0
#include "data-file.h"
#include "util/auxtrace.h"
#include "util/event.h"
#include "util/header.h"
#include <limits.h>
#include <linux/bitmap.h>
#include <linux/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef HAVE_ZSTD_SUPPORT
#include <zstd.h>
#endif

/* "PERFILE2" */
#define MAGIC	       0x32454c4946524550ULL
#define BUILD_ID_BYTES 20
#define HEADER_CPUS    256

struct file_attr {
	struct perf_event_attr attr;
	struct perf_file_section ids;
};

/* In the order of their bits, which is their order in the file. */
static const int features[] = {
	HEADER_BUILD_ID,   HEADER_ARCH,	    HEADER_NRCPUS,
	HEADER_EVENT_DESC, HEADER_AUXTRACE, HEADER_COMPRESSED,
};

static void put_u32(struct bytes *out, u32 value)
{
	bytes__append(out, &value, sizeof(value));
}

static void put_u64(struct bytes *out, u64 value)
{
	bytes__append(out, &value, sizeof(value));
}

static void put_padded(struct bytes *out, const void *data, size_t size)
{
	bytes__append(out, data, size);
	bytes__put_le(out, 0, -size % 8);
}

static void put_string(struct bytes *out, const char *string)
{
	put_u32(out, round_up(strlen(string) + 1, 8));
	put_padded(out, string, strlen(string) + 1);
}

void data_file__exit(struct data_file *file)
{
	bytes__exit(&file->records);
	bytes__exit(&file->index);
	bytes__exit(&file->build_ids);
}

#ifdef HAVE_ZSTD_SUPPORT
static void add_compressed(struct data_file *file, const struct perf_event_header *header)
{
	struct perf_record_compressed2 record = { .header.type = PERF_RECORD_COMPRESSED2 };
	u8 packed[ZSTD_COMPRESSBOUND(USHRT_MAX)];

	record.data_size = ZSTD_compress(packed, sizeof(packed), header, header->size, 1);
	if (ZSTD_isError(record.data_size))
		abort();
	record.header.size = sizeof(record) + round_up(record.data_size, 8);
	bytes__append(&file->records, &record, sizeof(record));
	put_padded(&file->records, packed, record.data_size);
}
#endif

void data_file__add(struct data_file *file, const void *record)
{
	const struct perf_event_header *header = record;

#ifdef HAVE_ZSTD_SUPPORT
	/* Only what comes from the kernel's ring buffer is compressed. */
	if (file->compressed && header->type < PERF_RECORD_USER_TYPE_START) {
		add_compressed(file, header);
		return;
	}
#endif
	bytes__append(&file->records, record, header->size);
}

void data_file__add_trace(struct data_file *file, u32 idx, u32 cpu, u32 tid, u64 offset,
			  const u8 *trace, size_t size)
{
	struct perf_record_auxtrace record = {
		.header = { .type = PERF_RECORD_AUXTRACE, .size = sizeof(record) },
		.size = round_up(size, 8),
		.offset = offset,
		.reference = file->records.size,
		.idx = idx,
		.tid = tid,
		.cpu = cpu,
	};
	struct auxtrace_index_entry entry = { file->records.size, sizeof(record) };

	bytes__append(&file->index, &entry, sizeof(entry));
	data_file__add(file, &record);
	put_padded(&file->records, trace, size);
}

void data_file__add_build_id(struct data_file *file, const char *name, u16 cpumode, u8 fill)
{
	struct perf_record_header_build_id record = {
		.header.misc = cpumode,
		.header.size = sizeof(record) + round_up(strlen(name) + 1, 8),
		.pid = cpumode == PERF_RECORD_MISC_GUEST_KERNEL ? 0 : -1,
	};

	memset(record.data, fill, BUILD_ID_BYTES);
	bytes__append(&file->build_ids, &record, sizeof(record));
	put_padded(&file->build_ids, name, strlen(name) + 1);
}

static u64 nr_events(const struct data_file *file)
{
	if (file->vm)
		return DATA_FILE_GUEST;
	return file->samples ? DATA_FILE_SAMPLING : DATA_FILE_TRACKING;
}

static struct perf_event_attr event_attr(const struct data_file *file, u64 id)
{
	struct perf_event_attr attr = {
		.type = id == DATA_FILE_TRACE ? DATA_FILE_PMU_TYPE : PERF_TYPE_SOFTWARE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID |
			       PERF_SAMPLE_CPU | (file->untimed ? 0 : PERF_SAMPLE_TIME),
		.sample_id_all = 1,
		.use_clockid = file->clockid,
		.exclude_kernel = file->user_only,
		.exclude_hv = file->user_only,
	};

	if (id == DATA_FILE_TRACKING || id == DATA_FILE_GUEST) {
		attr.config = PERF_COUNT_SW_DUMMY;
		attr.mmap = attr.mmap2 = attr.comm = attr.comm_exec = attr.task = 1;
		attr.context_switch = file->switches;
	} else if (id == DATA_FILE_SAMPLING) {
		attr.config = PERF_COUNT_SW_CPU_CLOCK;
		attr.sample_type |= PERF_SAMPLE_REGS_USER;
		attr.sample_regs_user = DATA_FILE_REGISTERS;
		if (file->branch_stack) {
			attr.sample_type |= PERF_SAMPLE_BRANCH_STACK;
			attr.branch_sample_type = DATA_FILE_BRANCHES;
		}
	}
	return attr;
}

static void put_event_names(const struct data_file *file, struct bytes *out)
{
	static const char *const names[] = {
		[DATA_FILE_TRACE] = "cs_etm//",
		[DATA_FILE_TRACKING] = "dummy:u",
		[DATA_FILE_SAMPLING] = "cpu-clock",
		[DATA_FILE_GUEST] = "dummy:G",
	};

	put_u32(out, nr_events(file));
	put_u32(out, sizeof(struct perf_event_attr));
	for (u64 id = 1; id <= nr_events(file); id++) {
		struct perf_event_attr attr = event_attr(file, id);

		bytes__append(out, &attr, sizeof(attr));
		put_u32(out, 1);
		put_string(out, names[id]);
		put_u64(out, id);
	}
}

static void put_index(const struct data_file *file, struct bytes *out, u64 records_offset)
{
	const struct auxtrace_index_entry *entries = (const void *)file->index.data;
	size_t count = file->index.size / sizeof(*entries);

	if (!file->bare_index)
		put_u64(out, count);
	for (size_t i = 0; i < count; i++) {
		put_u64(out, records_offset + entries[i].file_offset);
		put_u64(out, entries[i].sz);
	}
}

static bool has_feature(const struct data_file *file, int feature)
{
	switch (feature) {
	case HEADER_BUILD_ID:
		return file->build_ids.size && !file->pipe;
	case HEADER_AUXTRACE:
		return !file->pipe;
	case HEADER_COMPRESSED:
		return file->compressed;
	default:
		return true;
	}
}

static void put_feature(const struct data_file *file, struct bytes *out, int feature,
			u64 records_offset)
{
	/* Version, type, level, ratio and the size of the ring buffer. */
	const u32 compression[] = { 0, PERF_COMP_ZSTD, 1, 1, 1 << 16 };

	switch (feature) {
	case HEADER_BUILD_ID:
		bytes__append(out, file->build_ids.data, file->build_ids.size);
		break;
	case HEADER_ARCH:
		put_string(out, "aarch64");
		break;
	case HEADER_NRCPUS:
		put_u32(out, HEADER_CPUS);
		put_u32(out, HEADER_CPUS);
		break;
	case HEADER_EVENT_DESC:
		put_event_names(file, out);
		break;
	case HEADER_AUXTRACE:
		put_index(file, out, records_offset);
		break;
	case HEADER_COMPRESSED:
		bytes__append(out, compression, sizeof(compression));
		break;
	default:
		break;
	}
}

static void put_feature_record(const struct data_file *file, struct bytes *out, int feature)
{
	struct perf_record_header_feature record = {
		.header.type = PERF_RECORD_HEADER_FEATURE,
		.feat_id = feature,
	};
	struct bytes body = { 0 };

	put_feature(file, &body, feature, 0);
	record.header.size = sizeof(record) + round_up(body.size, 8);
	bytes__append(out, &record, sizeof(record));
	put_padded(out, body.data, body.size);
	bytes__exit(&body);
}

static void lay_out_pipe(const struct data_file *file, struct bytes *head)
{
	struct perf_pipe_file_header header = { MAGIC, sizeof(header) };

	bytes__append(head, &header, sizeof(header));
	for (u64 id = 1; id <= nr_events(file); id++) {
		struct perf_record_header_attr record = {
			.header = { .type = PERF_RECORD_HEADER_ATTR,
				    .size = sizeof(record) + sizeof(id) },
			.attr = event_attr(file, id),
		};

		bytes__append(head, &record, sizeof(record));
		put_u64(head, id);
	}
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (has_feature(file, features[i]))
			put_feature_record(file, head, features[i]);
	}
	put_feature_record(file, head, HEADER_LAST_FEATURE);
}

/* A table of where each feature is, and then the features. */
static void put_features(const struct data_file *file, const struct perf_file_header *header,
			 struct bytes *tail)
{
	size_t count = bitmap_weight(header->adds_features, HEADER_FEAT_BITS);
	u64 start = header->data.offset + header->data.size +
		    count * sizeof(struct perf_file_section);
	struct bytes bodies = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		size_t before = bodies.size;

		if (!has_feature(file, features[i]))
			continue;
		put_feature(file, &bodies, features[i], header->data.offset);
		put_u64(tail, start + before);
		put_u64(tail, bodies.size - before);
	}
	bytes__append(tail, bodies.data, bodies.size);
	bytes__exit(&bodies);
}

static void lay_out_file(const struct data_file *file, struct bytes *head, struct bytes *tail)
{
	struct perf_file_header header = {
		.magic = MAGIC,
		.size = sizeof(header),
		.attr_size = sizeof(struct file_attr),
		.attrs.offset = sizeof(header) + nr_events(file) * sizeof(u64),
		.attrs.size = nr_events(file) * sizeof(struct file_attr),
		.data.size = file->killed ? 0 : file->records.size,
	};

	header.data.offset = header.attrs.offset + header.attrs.size;
	for (size_t i = 0; i < ARRAY_SIZE(features); i++) {
		if (has_feature(file, features[i]))
			__set_bit(features[i], header.adds_features);
	}

	bytes__append(head, &header, sizeof(header));
	for (u64 id = 1; id <= nr_events(file); id++)
		put_u64(head, id);
	for (u64 id = 1; id <= nr_events(file); id++) {
		struct file_attr attr = {
			.attr = event_attr(file, id),
			.ids = { sizeof(header) + (id - 1) * sizeof(id), sizeof(id) },
		};

		bytes__append(head, &attr, sizeof(attr));
	}
	if (!file->killed)
		put_features(file, &header, tail);
}

static bool write_bytes(FILE *out, const struct bytes *bytes)
{
	return !bytes->size || fwrite(bytes->data, bytes->size, 1, out) == 1;
}

int data_file__write(const struct data_file *file, const char *dir)
{
	struct bytes head = { 0 }, tail = { 0 };
	char path[PATH_MAX];
	FILE *out;
	bool ok;

	if (file->pipe)
		lay_out_pipe(file, &head);
	else
		lay_out_file(file, &head, &tail);

	scnprintf(path, sizeof(path), "%s/perf.data", dir);
	out = fopen(path, "w");
	ok = out && write_bytes(out, &head) && write_bytes(out, &file->records) &&
	     write_bytes(out, &tail);
	if (out && fclose(out))
		ok = false;
	if (!ok)
		perror(path);

	bytes__exit(&head);
	bytes__exit(&tail);
	return ok ? 0 : -1;
}
