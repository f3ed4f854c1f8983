// SPDX-License-Identifier: GPL-2.0
#include "summed.h"
#include "auxtrace.h"
#include "branch.h"
#include "hist.h"
#include "memo.h"
#include "sample.h"
#include "sort.h"
#include "symbol_conf.h"
#include <linux/kernel.h>
#include <string.h>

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
	u64 key[] = { (uintptr_t)wanted->hists, (uintptr_t)wanted->comm,
		      wanted->ms.sym ? (uintptr_t)wanted->ms.sym : wanted->ip };

	*spare = NULL;
	if (!sample->hints || wanted->branch_info)
		return spare;
	return &sample->hints[memo__hash(key, ARRAY_SIZE(key)) >> (64 - SAMPLE_HINT_BITS)];
}
