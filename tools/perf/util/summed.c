// SPDX-License-Identifier: GPL-2.0
#include "summed.h"
#include "auxtrace.h"
#include "branch.h"
#include "callchain.h"
#include "comm.h"
#include "hist.h"
#include "map.h"
#include "memo.h"
#include "sample.h"
#include "sort.h"
#include "symbol_conf.h"
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>

#define ENTRY_BITS 18
#define FRAME_BITS 11

struct known_frame {
	/* 0 in one that is unused. */
	u64 epoch;
	u64 ip;
	struct map *map;
	struct symbol *sym;
	const char *srcline;
	u8 cpumode;
};

struct sample_hints {
	struct hist_entry *entries[1 << ENTRY_BITS];
	struct known_frame frames[1 << FRAME_BITS];
	bool has_frames;
};

struct sample_hints *sample_hints__new(void)
{
	return zalloc(sizeof(struct sample_hints));
}

void sample_hints__delete(struct sample_hints *hints)
{
	for (size_t i = 0; hints && hints->has_frames && i < ARRAY_SIZE(hints->frames); i++)
		map__put(hints->frames[i].map);
	free(hints);
}

static bool has_sort_key(const char *header)
{
	struct perf_hpp_fmt *fmt;

	perf_hpp_list__for_each_sort_list(&perf_hpp_list, fmt) {
		if (!strcmp(fmt->name, header))
			return true;
	}
	return false;
}

unsigned int summed__flags_for_report(bool filters_cpus)
{
	unsigned int sum = ITRACE_SUM_SAMPLES;

	if (symbol_conf.res_sample || has_sort_key("Time"))
		return 0;

	if (!filters_cpus && !has_sort_key("CPU") && !perf_hpp_list.socket)
		sum |= ITRACE_SUM_CPUS;

	/* These filters go by the sample's own address, which an entry does not have. */
	if (sort__mode == SORT_MODE__BRANCH && !symbol_conf.use_callchain &&
	    !symbol_conf.dso_list && !symbol_conf.sym_list && !symbol_conf.hide_unresolved)
		sum |= ITRACE_SUM_BRANCHES;
	return sum;
}

void summed__count_sample(struct hists *hists, const struct perf_sample *sample, bool filtered)
{
	u64 nr = sample->partial ? 0 : 1 + sample->repeats;

	hists->stats.nr_samples += nr;
	if (!filtered)
		hists->stats.nr_non_filtered_samples += nr;
}

void summed__count_branch(struct branch_type_stat *stat, struct branch_info *branch,
			  const struct perf_sample *sample)
{
	struct branch_type_stat once = {};
	u64 times = sample->repeats;

	if (!times)
		return;

	branch_type_count(&once, &branch->flags, branch->from.addr, branch->to.addr);
	for (int i = 0; i < PERF_BR_MAX; i++)
		stat->counts[i] += once.counts[i] * times;
	for (int i = 0; i < PERF_BR_NEW_MAX; i++)
		stat->new_counts[i] += once.new_counts[i] * times;
	stat->cond_fwd += once.cond_fwd * times;
	stat->cond_bwd += once.cond_bwd * times;
	stat->cross_4k += once.cross_4k * times;
	stat->cross_2m += once.cross_2m * times;
}

struct hist_entry **summed__guess_entry(const struct perf_sample *sample,
					const struct hist_entry *wanted, struct hist_entry **spare)
{
	const char *comm = wanted->comm ? comm__str(wanted->comm) : NULL;
	u64 key[] = { (uintptr_t)wanted->hists, (uintptr_t)comm,
		      wanted->ms.sym ? (uintptr_t)wanted->ms.sym : wanted->ip };

	*spare = NULL;
	if (!sample->hints || wanted->branch_info)
		return spare;
	return &sample->hints->entries[memo__hash(key, ARRAY_SIZE(key)) >> (64 - ENTRY_BITS)];
}

/* NULL for the leaf, which seldom comes again, and if a frame may do more than add itself. */
static struct known_frame *place_of_frame(const struct perf_sample *sample, u64 ip)
{
	if (!sample->hints || !sample->epoch || ip == sample->ip || ip >= PERF_CONTEXT_MAX ||
	    perf_hpp_list.parent || have_ignore_callees)
		return NULL;
	return &sample->hints->frames[hash_64(ip + (sample->epoch << 48), FRAME_BITS)];
}

bool summed__append_frame(const struct perf_sample *sample, struct thread *thread,
			  struct callchain_cursor *cursor, u8 cpumode, u64 ip)
{
	const struct known_frame *frame = place_of_frame(sample, ip);

	return frame && frame->epoch == sample->epoch && frame->ip == ip &&
	       frame->cpumode == cpumode &&
	       !callchain_cursor_append(cursor, ip,
					&(struct map_symbol){ .thread = thread,
							      .map = frame->map,
							      .sym = frame->sym },
					/*branch=*/false, /*flags=*/NULL, /*nr_loop_iter=*/0,
					/*iter_cycles=*/0, /*branch_from=*/0, frame->srcline);
}

void summed__keep_frame(const struct perf_sample *sample, const struct callchain_cursor *cursor,
			u64 nr_before, u8 cpumode)
{
	const struct callchain_cursor_node *node;
	struct known_frame *frame;

	/* It may have been hidden, or have stood for several inlined functions. */
	if (!sample->hints || cursor->nr != nr_before + 1)
		return;

	node = container_of(cursor->last, struct callchain_cursor_node, next);
	frame = place_of_frame(sample, node->ip);
	if (!frame)
		return;

	map__put(frame->map);
	*frame = (struct known_frame){
		.epoch = sample->epoch,
		.ip = node->ip,
		.map = map__get(node->ms.map),
		.sym = node->ms.sym,
		.srcline = node->srcline,
		.cpumode = cpumode,
	};
	sample->hints->has_frames = true;
}
