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
};

/*
 * Returns how many bytes the pipe took. It may pass them on to another, so there is no telling when
 * they have been read: they are never written again, and fresh pages take their place.
 */
static size_t give(struct pipe_stream *stream, const char *bytes, size_t size)
{
	struct iovec part;
	ssize_t taken;

	if (stream->used == PAGES_SIZE) {
		if (madvise(stream->pages, PAGES_SIZE, MADV_DONTNEED))
			return 0;
		stream->used = 0;
	}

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

	/* A little text is not worth clearing a huge page for. */
	stream->total += size;
	while (stream->total > PAGES_SIZE && done < size &&
	       (taken = give(stream, bytes + done, size - done)))
		done += taken;

	/* Some sandboxes refuse vmsplice(). Any other error comes again. */
	return writen(stream->fd, bytes + done, size - done) < 0 ? done : size;
}

FILE *pipe_stream__open(int fd)
{
	struct pipe_stream *stream = malloc(sizeof(*stream));
	FILE *fp = NULL;

	if (!stream)
		return NULL;

	*stream = (struct pipe_stream){ .fd = fd, .pages = malloc_huge(PAGES_SIZE) };
	if (stream->pages)
		fp = fopencookie(stream, "w", (cookie_io_functions_t){ .write = write_bytes });
	if (!fp) {
		free(stream->pages);
		free(stream);
	}
	return fp;
}
