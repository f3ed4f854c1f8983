// SPDX-License-Identifier: GPL-2.0
#include "output.h"
#include "data.h"
#include "debug.h"
#include "pipe-stream.h"
#include "session.h"
#include "util.h"
#include <errno.h>
#include <fcntl.h>
#include <linux/sizes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* The reader can then take one buffer while we fill the next. Fails if it is no pipe. */
static int enlarge_pipe(int fd)
{
	return fcntl(fd, F_SETPIPE_SZ, SZ_1M);
}

void output__enlarge_buffer(FILE *fp)
{
	/* Small enough to stay in the CPU's cache. It must outlast the flush at exit. */
	static char buffer[SZ_256K];

	setvbuf(fp, buffer, _IOFBF, sizeof(buffer));
	enlarge_pipe(fileno(fp));
}

void output__buffer_text(struct perf_session *session)
{
	/* A trace's text comes all at once, so nobody waits for the buffer to fill. */
	if (!perf_header__has_feat(&session->header, HEADER_AUXTRACE) || isatty(STDOUT_FILENO) ||
	    fflush(stdout))
		return;

#ifdef __GLIBC__
	/* In other C libraries it is a constant. */
	if (enlarge_pipe(STDOUT_FILENO) > 0)
		stdout = pipe_stream__open(STDOUT_FILENO) ?: stdout;
#endif
	output__enlarge_buffer(stdout);
}

int output__buffer_data(struct perf_data *data)
{
	struct perf_data_file *file = &data->file;

	if (!data->open)
		return 0;

	if (!file->use_stdio) {
		FILE *fp = fdopen(file->fd, "w");

		if (!fp)
			return -errno;
		file->fptr = fp;
		file->use_stdio = true;
	}
	output__enlarge_buffer(file->fptr);
	return 0;
}

int output__flush_data(struct perf_data *data)
{
	if (!data->open || !data->file.use_stdio)
		return 0;
	if (fflush(data->file.fptr))
		return -errno;
	return ferror(data->file.fptr) ? -EIO : 0;
}

/* A device or a link was there before us, and is not ours to remove. */
static bool is_own_file(struct perf_data *data)
{
	struct stat st;

	return !data->is_pipe && (data->is_dir || (!lstat(data->path, &st) && S_ISREG(st.st_mode)));
}

int output__close_data(struct perf_data *data, int err)
{
	/* It may be a status from system(), whose low byte would make an exit status of 0. */
	if (err > 0)
		err = -EIO;

	if (err && data->file.use_stdio && ferror(data->file.fptr))
		pr_err("Cannot write %s: %s\n", data->is_pipe ? "standard output" : data->path,
		       strerror(-err));
	perf_data__close(data);
	if (err && is_own_file(data) && !rm_rf_perf_data(data->path))
		pr_err("Removed the incomplete %s\n", data->path);
	return err;
}
