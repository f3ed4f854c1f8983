/* SPDX-License-Identifier: GPL-2.0 */
/*
 * write() allocates and fills a pipe's pages one by one, under the lock that the reader needs too.
 * This stream fills pages of its own, and gives them to the pipe.
 */
#ifndef __PERF_PIPE_STREAM_H
#define __PERF_PIPE_STREAM_H

#include <stdio.h>

/* For writing to @fd until the process ends. It has no fileno(). NULL if out of memory. */
FILE *pipe_stream__open(int fd);

#endif /* __PERF_PIPE_STREAM_H */
