// SPDX-License-Identifier: GPL-2.0
#include "pipe-stream.h"
#include "huge.h"
#include <fcntl.h>
#include <internal/lib.h>
#include <linux/kernel.h>
#include <sys/uio.h>

#define PAGES_SIZE SZ_2M

struct pipe_stream {
	int fd;
	char *pages;
	size_t used;
	/* Of all that has been written. */
	u64 total;
	bool is_writing;
};

/*
 * The pipe may pass its pages on to another, so there is no telling when they have been read. They
 * are never written again. Fails unless a huge page takes their place: small ones cost more than
 * write() does.
 */
static bool renew_pages(struct pipe_stream *stream)
{
	unsigned char has_last = 0;

	if (madvise(stream->pages, PAGES_SIZE, MADV_DONTNEED))
		return false;

	stream->pages[0] = 0;
	mincore(stream->pages + PAGES_SIZE - page_size, page_size, &has_last);
	stream->used = has_last & 1 ? 0 : PAGES_SIZE;
	return !stream->used;
}

/* Returns how many bytes the pipe took. */
static size_t give(struct pipe_stream *stream, const char *bytes, size_t size)
{
	struct iovec part;
	ssize_t taken;

	if (stream->used == PAGES_SIZE && !renew_pages(stream))
		return 0;

	part.iov_len = min(size, PAGES_SIZE - stream->used);
	part.iov_base = memcpy(stream->pages + stream->used, bytes, part.iov_len);
	stream->used += part.iov_len;
	for (size = 0; part.iov_len; size += taken) {
		taken = vmsplice(stream->fd, &part, 1, /*flags=*/0);
		if (taken <= 0)
			break;
		part.iov_base += taken;
		part.iov_len -= taken;
	}
	return size;
}

static ssize_t write_bytes(void *cookie, const char *bytes, size_t size)
{
	struct pipe_stream *stream = cookie;
	size_t done = 0, taken;

	/* The pager's signal handler flushes, which would send the same bytes again. */
	if (stream->is_writing)
		return 0;
	stream->is_writing = true;

	/* A little text is not worth clearing a huge page for. */
	stream->total += size;
	while (stream->total > PAGES_SIZE && done < size &&
	       (taken = give(stream, bytes + done, size - done)))
		done += taken;

	/* Some sandboxes refuse vmsplice(). Any other error comes again. */
	if (writen(stream->fd, bytes + done, size - done) >= 0)
		done = size;
	stream->is_writing = false;
	return done;
}

FILE *pipe_stream__open(int fd)
{
	struct pipe_stream *stream = malloc(sizeof(*stream));
	FILE *fp = NULL;

	if (!stream)
		return NULL;

	*stream = (struct pipe_stream){ .fd = fd,
					.pages = malloc_huge(PAGES_SIZE),
					.used = PAGES_SIZE };
	if (stream->pages)
		fp = fopencookie(stream, "w", (cookie_io_functions_t){ .write = write_bytes });
	if (!fp) {
		free(stream->pages);
		free(stream);
	}
	return fp;
}
