/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What perf script has printed, to be printed again. A trace has millions of samples that differ
 * only in their time. All text comes from perf script's own code, so there is no second format.
 *
 * It serves only samples that have an epoch. A result of type int is 0 or a negative errno.
 */
#ifndef __PERF_SCRIPT_CACHE_H
#define __PERF_SCRIPT_CACHE_H

#include "brstack-forms.h"
#include "sample.h"
#include "symbol_conf.h"
#include "tool.h"
#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct evsel;
struct machine;
struct perf_script;
struct script_cache;
struct thread;

/* How perf script prints a line. Its start is the thread, the CPU and the time. */
struct script_printer {
	struct perf_script *script;
	int (*print_start)(struct perf_script *script, struct perf_sample *sample,
			   struct thread *thread, struct evsel *evsel, u32 type, FILE *fp);
	/* It heeds script_cache__omits_start(), and prints nothing if the sample is filtered. */
	const struct perf_tool *tool;
	event_sample print_rest;
	/* All else that the rest depends on, and may change. */
	int *spacing;
};

struct script_line {
	union perf_event *event;
	/* The variable from which print_rest() takes its stream. */
	FILE **fp;
	/* The start's time: a count of fractional digits with which it ends, or one of these. */
#define SCRIPT_TIME_NONE  0
#define SCRIPT_TIME_OTHER (-1)
	int time_digits;
	/* Does the rest depend on the depth of the thread's stack? */
	bool by_depth;
};

/* NULL if out of memory. */
struct script_cache *script_cache__new(const struct script_printer *printer);
void script_cache__delete(struct script_cache *cache);

/* Is it having the rest of a line printed? @cache may be NULL. */
bool script_cache__omits_start(const struct script_cache *cache);

/* Can script_cache__print_chain() print this sample's call chain? @cache may be NULL. */
bool script_cache__takes_chain(const struct script_cache *cache, const struct perf_sample *sample,
			       unsigned int max_stack);

/*
 * As resolving the chain, and sample__fprintf_callchain() with @print_opts. Within the rest of a
 * line that is to be kept, it only notes the place.
 */
int script_cache__print_chain(struct script_cache *cache, struct perf_sample *sample,
			      struct thread *thread, unsigned int print_opts, FILE *fp);

static inline bool script_cache__takes_line(const struct script_cache *cache,
					    const struct perf_sample *sample,
					    unsigned int max_stack)
{
	return sample->epoch && !sample->raw_data &&
	       (!sample->callchain ||
		(!symbol_conf.guest_code && script_cache__takes_chain(cache, sample, max_stack)));
}

/* For such a sample, with no branch stack to show. Returns how many lines it printed. */
int script_cache__print_line(struct script_cache *cache, const struct script_line *line,
			     struct perf_sample *sample, struct machine *machine);

/*
 * As @print, whose text for an entry must not depend on the others. If @is_bare, that has nothing
 * but the entry's addresses and flags. @cache may be NULL.
 */
int script_cache__print_brstack(struct script_cache *cache, script_brstack_fn print, bool is_bare,
				struct perf_sample *sample, struct thread *thread, FILE *fp);

#endif /* __PERF_SCRIPT_CACHE_H */
