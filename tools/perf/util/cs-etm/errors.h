/* SPDX-License-Identifier: GPL-2.0 */
/* Telling the user where the samples are not the whole truth. */
#ifndef __CS_ETM_ERRORS_H
#define __CS_ETM_ERRORS_H

#include <linux/types.h>
#include <stdbool.h>
#include <sys/types.h>

struct cs_observer;
struct cs_task;
struct itrace_synth_opts;
struct perf_session;

enum cs_error_cause {
	CS_ERROR_NONE,
	CS_ERROR_LOST,
	CS_ERROR_OVERFLOW,
	CS_ERROR_UNSYNCED,
	CS_ERROR_DAMAGED,
	CS_ERROR_UNREADABLE,
	CS_ERROR_MISMATCH,
	CS_ERROR_NO_PATH,
	CS_ERROR_UNKNOWN_THREAD,
	CS_ERROR_UNKNOWN_SOURCE,
	CS_ERROR_GUEST,
	CS_ERROR_AMBIGUOUS,
	CS_NR_ERROR_CAUSES,
};

struct cs_error {
	enum cs_error_cause cause;
	int cpu, vcpu;
	pid_t vm, pid, tid;
	/* May be NULL. */
	struct cs_task *task;
	u64 ip, time;
	/* The file at @ip, or NULL. */
	const char *image;
};

struct cs_errors {
	struct perf_session *session;
	const struct itrace_synth_opts *opts;
	struct cs_observer *observer;
	u64 counts[CS_NR_ERROR_CAUSES];
};

/* What perf script calls it, and what to do about it. */
const char *cs_error__text(enum cs_error_cause cause);
const char *cs_error__advice(enum cs_error_cause cause);

/* Count an error, and make an event of it if the options ask. Returns what the tool does. */
int cs_errors__report(struct cs_errors *errors, const struct cs_error *error);

/* Unless the user asked for the events, give their counts and what to do about them. */
void cs_errors__summarize(const struct cs_errors *errors);

#endif /* __CS_ETM_ERRORS_H */
