// SPDX-License-Identifier: GPL-2.0
#include "buffers.h"
#include "scratch.h"
#include "util/data.h"
#include "util/debug.h"
#include <fcntl.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

static int failed(const char *what)
{
	int err = errno ?: EIO;

	pr_err("CS ETM Trace: Cannot %s: %m\n", what);
	return -err;
}

/* perf_data__read() would drop the bytes before an early end. */
static ssize_t read_some(struct perf_data *data, void *buf, size_t size)
{
	if (data->file.use_stdio)
		return fread(buf, 1, size, data->file.fptr);
	return TEMP_FAILURE_RETRY(read(perf_data__fd(data), buf, size));
}

/* tmpfile() takes no notice of TMPDIR, and a trace may not fit in /tmp. */
static FILE *open_spool(void)
{
	char path[PATH_MAX];
	int fd = mkostemp(cs_scratch__template(path), O_CLOEXEC);

	return fd < 0 || unlink(path) ? NULL : fdopen(fd, "w+");
}

/* If the pipe ends early, the buffer is what there was. */
static int spool(struct cs_buffers *buffers, struct perf_data *data, struct cs_buffer *buffer)
{
	u64 left = buffer->end - buffer->start;
	char bytes[64 * 1024];

	if (!buffers->spool)
		buffers->spool = open_spool();
	if (!buffers->spool)
		return failed("make a temporary file for the piped trace");

	buffer->file_offset = ftello(buffers->spool);
	while (left) {
		size_t wanted = min_t(u64, left, sizeof(bytes));
		ssize_t size = read_some(data, bytes, wanted);

		if (size < 0)
			return failed("read the piped trace");
		if (!size)
			break;
		if (fwrite(bytes, size, 1, buffers->spool) != 1)
			return failed("write the piped trace to a temporary file");
		left -= size;
	}
	if (left)
		pr_warning(
			"CS ETM Trace: The pipe is cut short. Decoding the trace that it has.\n");
	buffer->end -= left;
	return fflush(buffers->spool) ? failed("write the piped trace to a temporary file") : 0;
}

int cs_buffers__add(struct cs_buffers *buffers, struct perf_data *data,
		    const struct perf_record_auxtrace *record, u64 file_offset)
{
	struct cs_buffer buffer = {
		.cpu = record->cpu,
		.tid = record->tid,
		.start = record->offset,
		.end = record->offset + record->size,
		.file_offset = file_offset,
	};
	int err;

	if (buffer.end < buffer.start) {
		pr_err("CS ETM Trace: An AUXTRACE record has an impossible offset or size.\n");
		return -EINVAL;
	}

	err = perf_data__is_pipe(data) ? spool(buffers, data, &buffer) : 0;
	return err ?: cs_array__add(&buffers->list, buffer);
}

static int compare_numbers(s64 a, s64 b)
{
	return (a > b) - (a < b);
}

int cs_buffer__compare_rings(const struct cs_buffer *a, const struct cs_buffer *b)
{
	return compare_numbers(a->cpu, b->cpu) ?: a->cpu < 0 ? compare_numbers(a->tid, b->tid) : 0;
}

static int compare_buffers(const void *left, const void *right)
{
	const struct cs_buffer *a = left, *b = right;

	if (cs_buffer__compare_rings(a, b))
		return cs_buffer__compare_rings(a, b);
	if (a->start != b->start)
		return a->start < b->start ? -1 : 1;
	return compare_numbers(a->file_offset, b->file_offset);
}

/* Buffers overlap by their padding, and snapshots by more. The later one has the real bytes. */
static void trim_buffers(struct cs_buffers *buffers)
{
	struct cs_buffer *items = buffers->list.items;
	size_t nr = buffers->list.nr, kept = 0;

	for (size_t i = 0; i < nr; i++) {
		u64 in_file = buffers->file_size -
			      min_t(u64, items[i].file_offset, buffers->file_size);

		items[i].end = items[i].start + min(items[i].end - items[i].start, in_file);
		if (i + 1 < nr && !cs_buffer__compare_rings(&items[i], &items[i + 1]))
			items[i].end = min(items[i].end, items[i + 1].start);
		if (items[i].end > items[i].start)
			items[kept++] = items[i];
	}
	buffers->list.nr = kept;
}

int cs_buffers__map(struct cs_buffers *buffers, struct perf_data *data)
{
	int fd = buffers->spool ? fileno(buffers->spool) : perf_data__fd(data);
	struct stat st;
	void *file;

	if (!buffers->list.nr)
		return 0;
	if (fstat(fd, &st))
		return failed("find the size of the trace");

	if (st.st_size) {
		file = mmap(NULL, st.st_size, PROT_READ, MAP_SHARED, fd, 0);
		if (file == MAP_FAILED)
			return failed("map the trace");
		buffers->file = file;
		buffers->file_size = st.st_size;
	}
	qsort(buffers->list.items, buffers->list.nr, sizeof(struct cs_buffer), compare_buffers);
	trim_buffers(buffers);
	return 0;
}

const struct cs_buffer *cs_buffers__find(const struct cs_buffers *buffers,
					 const struct cs_buffer *ring, u64 offset)
{
	const struct cs_buffer *items = buffers->list.items;
	size_t low = 0, high = buffers->list.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;
		int order = cs_buffer__compare_rings(&items[middle], ring);

		if (order < 0 || (!order && items[middle].end <= offset))
			low = middle + 1;
		else
			high = middle;
	}
	return low < buffers->list.nr && !cs_buffer__compare_rings(&items[low], ring) ?
		       &items[low] :
		       NULL;
}

void cs_buffers__exit(struct cs_buffers *buffers)
{
	if (buffers->file)
		munmap((void *)buffers->file, buffers->file_size);
	if (buffers->spool)
		fclose(buffers->spool);
	free(buffers->list.items);
	*buffers = (struct cs_buffers){};
}
