// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/coresight/snapshot.h"
#include <fcntl.h>
#include <linux/kernel.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The .ini files, with a form feed after each. They are written to the current directory. */
void fuzz_snapshot(struct fuzz_input input)
{
	static const char *const names[] = { "snapshot.ini", "trace", "core", "source" };
	struct snapshot snapshot;
	struct stat status;

	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const u8 *end = input.size ? memchr(input.data, '\f', input.size) : NULL;
		size_t size = end ? (size_t)(end - input.data) : input.size;
		int fd = open(names[i], O_WRONLY | O_CREAT, 0600);
		bool is_written = write(fd, input.data, size) == (ssize_t)size &&
				  !ftruncate(fd, size);

		assert(is_written);
		close(fd);
		input.data += size + !!end;
		input.size -= size + !!end;
	}

	if (!snapshot__read(&snapshot, ".")) {
		cs_array__for_each(trace, &snapshot.traces)
			assert(trace->files.nr && trace->unit.cpu < snapshot.nr_cores);
		cs_array__for_each(dump, &snapshot.dumps)
			assert(!stat(dump->path, &status) &&
			       dump->offset + dump->size <= (u64)status.st_size);
	}
	snapshot__exit(&snapshot);
}
