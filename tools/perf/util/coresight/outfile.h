/* SPDX-License-Identifier: GPL-2.0 */
/* A file that is whole or is not there: it is written under another name, and then renamed. */
#ifndef __CORESIGHT_OUTFILE_H
#define __CORESIGHT_OUTFILE_H

#include <stdbool.h>
#include <stdio.h>

struct outfile {
	/* NULL once it is closed. */
	FILE *fp;
	char *path;
	/* NULL for standard output, a device or a pipe, which are written in place. */
	char *temporary;
	/* If the user sets it once the file is open, one that it replaces becomes PATH.old. */
	bool keeps_old;
};

/* @path may be "-". Whether this succeeds or not, call outfile__finish(). */
int outfile__open(struct outfile *out, const char *path);

/* Close it, if that is yet to do. Fails if any write has. */
int outfile__close(struct outfile *out);

/*
 * Put them all in place if @err is 0, and otherwise remove them. Returns @err, or what went wrong.
 */
int outfile__finish_all(struct outfile *files, size_t nr, int err);

static inline int outfile__finish(struct outfile *out, int err)
{
	return outfile__finish_all(out, 1, err);
}

/* Write a name from the recording, with a '?' for each control character and each of @reserved. */
void outfile__put_name(FILE *fp, const char *name, const char *reserved);

#endif /* __CORESIGHT_OUTFILE_H */
