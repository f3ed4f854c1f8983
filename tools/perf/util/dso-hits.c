// SPDX-License-Identifier: GPL-2.0
#include "dso-hits.h"
#include "build-id.h"
#include "sample.h"
#include <linux/kernel.h>

static bool test_and_set(struct dso_hits *hits, const struct perf_sample *sample)
{
	u64 key[] = { sample->epoch, sample->cpumode, sample->ip };

	if (!hits->has_memo && memo__init(&hits->marked, MEMO_MAX_SIZE / 4))
		return false;
	hits->has_memo = true;

	if (memo__find(&hits->marked, key, ARRAY_SIZE(key)))
		return true;
	if (!memo__add(&hits->marked, key, ARRAY_SIZE(key), 0))
		memo__clear(&hits->marked);
	return false;
}

void dso_hits__mark(struct dso_hits *hits, const struct perf_tool *tool, union perf_event *event,
		    struct perf_sample *sample, struct machine *machine)
{
	if (!sample->epoch || sample->callchain || !test_and_set(hits, sample))
		build_id__mark_dso_hit(tool, event, sample, machine);
}

void dso_hits__exit(struct dso_hits *hits)
{
	if (hits->has_memo)
		memo__exit(&hits->marked);
	hits->has_memo = false;
}
