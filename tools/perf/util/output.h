/* SPDX-License-Identifier: GPL-2.0 */
/* Output that may run to gigabytes. A process can have the large buffer for just one stream. */
#ifndef __PERF_OUTPUT_H
#define __PERF_OUTPUT_H

#include <stdio.h>

struct perf_data;
struct perf_session;

/* Give @fp, which has nothing buffered, the large buffer. */
void output__enlarge_buffer(FILE *fp);

/*
 * The same for standard output, if @session has a trace to print and no terminal shows it. If that
 * is a pipe, stdout becomes another stream, so nobody may have a copy of it yet.
 */
void output__buffer_text(struct perf_session *session);

/* For @data that is written an event at a time. Both leave it alone if it is not open. */
int output__buffer_data(struct perf_data *data);
/* Fails if any write has, as some writers do not check. */
int output__flush_data(struct perf_data *data);

/* Close @data, and remove it if @err says that it is incomplete. Returns 0 or a negative errno. */
int output__close_data(struct perf_data *data, int err);

#endif /* __PERF_OUTPUT_H */
