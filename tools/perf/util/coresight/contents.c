// SPDX-License-Identifier: GPL-2.0
#include "contents.h"
#include "util/debug.h"
#include <errno.h>
#include <fcntl.h>
#include <internal/lib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static int append(struct contents *contents, int fd, size_t size)
{
	u8 *data = realloc(contents->data, contents->size + size + 1);

	if (!data)
		return -ENOMEM;

	contents->data = data;
	errno = ENODATA;
	if (readn(fd, data + contents->size, size) != (ssize_t)size)
		return -EIO;
	contents->size += size;
	data[contents->size] = '\0';
	return 0;
}

int contents__append(struct contents *contents, const char *path, size_t limit)
{
	int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK), err = -EINVAL;
	struct stat status;

	if (fd < 0 || fstat(fd, &status))
		err = -EIO;
	else if (!S_ISREG(status.st_mode))
		pr_err("%s is not a plain file.\n", path);
	else if ((u64)status.st_size > limit)
		pr_err("%s has more than %zu bytes.\n", path, limit);
	else
		err = append(contents, fd, status.st_size);

	if (err == -EIO)
		pr_err("Cannot read %s: %m\n", path);
	if (fd >= 0)
		close(fd);
	return err;
}
