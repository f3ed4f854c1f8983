// SPDX-License-Identifier: GPL-2.0
#include "outfile.h"
#include "util/debug.h"
#include "util/session.h"
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static int cannot_write(const struct outfile *out)
{
	pr_err("Cannot write %s: %m\n", strcmp(out->path, "-") ? out->path : "standard output");
	return -EIO;
}

static int open_temporary(struct outfile *out, const struct stat *old)
{
	char *target = old ? realpath(out->path, NULL) : NULL;
	mode_t mask = umask(0);
	int fd;

	umask(mask);
	if (target) {
		free(out->path);
		out->path = target;
	}
	if (asprintf(&out->temporary, "%s.XXXXXX", out->path) < 0) {
		out->temporary = NULL;
		return -1;
	}

	fd = mkostemp(out->temporary, O_CLOEXEC);
	if (fd < 0)
		zfree(&out->temporary);
	else
		fchmod(fd, old ? old->st_mode & 0777 : 0666 & ~mask);
	return fd;
}

int outfile__open(struct outfile *out, const char *path)
{
	struct stat old;
	bool exists = !stat(path, &old);
	int fd;

	*out = (struct outfile){ .path = strdup(path) };
	if (!out->path)
		return -ENOMEM;

	if (!strcmp(path, "-"))
		fd = dup(STDOUT_FILENO);
	else if (exists && !S_ISREG(old.st_mode))
		fd = open(path, O_WRONLY | O_CLOEXEC);
	else
		fd = open_temporary(out, exists ? &old : NULL);

	out->fp = fd < 0 ? NULL : fdopen(fd, "w");
	return out->fp ? 0 : cannot_write(out);
}

int outfile__close(struct outfile *out)
{
	FILE *fp = out->fp;
	bool failed;

	if (!fp)
		return 0;

	out->fp = NULL;
	failed = ferror(fp);
	return fclose(fp) || failed ? cannot_write(out) : 0;
}

static void keep_old(const struct outfile *out)
{
	char old[PATH_MAX + sizeof(".old")];

	scnprintf(old, sizeof(old), "%s.old", out->path);
	rename(out->path, old);
}

int outfile__finish_all(struct outfile *files, size_t nr, int err)
{
	for (size_t i = 0; i < nr; i++) {
		int closed = outfile__close(&files[i]);

		err = err ?: closed;
	}
	err = err ?: session_done() ? -EINTR : 0;

	for (struct outfile *out = files; out < files + nr; out++) {
		if (!err && out->temporary && out->keeps_old)
			keep_old(out);
		if (!err && out->temporary && rename(out->temporary, out->path))
			err = cannot_write(out);
		if (err && out->temporary)
			unlink(out->temporary);
		zfree(&out->temporary);
		zfree(&out->path);
	}
	return err;
}

void outfile__put_name(FILE *fp, const char *name, const char *reserved)
{
	for (const unsigned char *c = (const unsigned char *)name; *c; c++)
		putc_unlocked(*c < ' ' || *c == 0x7f || strchr(reserved, *c) ? '?' : *c, fp);
}
