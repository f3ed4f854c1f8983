/* SPDX-License-Identifier: GPL-2.0 */
/* Marks the DSOs that samples fall in, with one look-up for all of a trace's at an address. */
#ifndef __PERF_DSO_HITS_H
#define __PERF_DSO_HITS_H

#include "memo.h"

struct machine;
struct perf_sample;
struct perf_tool;
union perf_event;

/* It starts zeroed. */
struct dso_hits {
	struct memo marked;
	bool has_memo;
};

/* As build_id__mark_dso_hit(). */
void dso_hits__mark(struct dso_hits *hits, const struct perf_tool *tool, union perf_event *event,
		    struct perf_sample *sample, struct machine *machine);
void dso_hits__exit(struct dso_hits *hits);

#endif /* __PERF_DSO_HITS_H */
