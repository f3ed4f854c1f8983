/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perf script has printed, to be printed again. A trace has millions of samples that differ
 * only in their time. All text comes from perf script's own code, so there is no second format.
 *
 * It serves only samples that have an epoch. Functions that return an int give 0 or a negative errno.
 */
#ifndef __PERF_SCRIPT_CACHE_H
#define __PERF_SCRIPT_CACHE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct evsel;
struct machine;
struct perf_sample;
struct script_cache;
struct thread;

/* How to print a line. Its start is the thread, the CPU and the time. */
struct script_line_ops {
	void (*print_start)(void *data, struct perf_sample *sample, struct machine *machine,
			    FILE *fp);
	/* Prints nothing for a sample that is filtered out. */
	int (*print_rest)(void *data, struct perf_sample *sample, struct machine *machine,
			  FILE *fp);
};

struct script_line {
	const struct script_line_ops *ops;
	void *data;
	/* The start's time: a count of fractional digits with which it ends, or one of these. */
#define SCRIPT_TIME_NONE  0
#define SCRIPT_TIME_OTHER (-1)
	int time_digits;
	/* Does the rest depend on which thread of the process it is? */
	bool by_thread;
	/* Does it depend on the depth of the thread's stack? */
	bool by_depth;
	/* All else that the rest depends on, and may change. */
	int *spacing;
};

/* NULL if out of memory. */
struct script_cache *script_cache__new(void);
void script_cache__delete(struct script_cache *cache);

/* For a sample with no call chain or branch stack to show. Returns 1 if it printed a line. */
int script_cache__print_line(struct script_cache *cache, const struct script_line *line,
			     struct perf_sample *sample, struct machine *machine, FILE *fp);

typedef int (*script_brstack_fn)(struct perf_sample *sample, struct thread *thread,
				 struct evsel *evsel, FILE *fp);

/* As @print, whose text for an entry must not depend on the others. @cache may be NULL. */
int script_cache__print_brstack(struct script_cache *cache, script_brstack_fn print,
				struct perf_sample *sample, struct thread *thread, FILE *fp);

/* Can script_cache__print_chain() print this sample's call chain? @cache may be NULL. */
bool script_cache__takes_chain(const struct script_cache *cache, const struct perf_sample *sample,
			       unsigned int max_stack);

/* As resolving the chain, and sample__fprintf_callchain() with @print_opts. */
int script_cache__print_chain(struct script_cache *cache, struct perf_sample *sample,
			      struct thread *thread, unsigned int print_opts, FILE *fp);

#endif /* __PERF_SCRIPT_CACHE_H */
