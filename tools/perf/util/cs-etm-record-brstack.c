// SPDX-License-Identifier: GPL-2.0
/* Advice for when -b fails: the commands with which trace gives branch stacks. */
#include "cs-etm-record.h"
#include "data.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"
#include "record.h"
#include <inttypes.h>
#include <limits.h>
#include <linux/coresight-pmu.h>
#include <string.h>

static void print_word(const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";

	if (*word && !word[strspn(word, plain)]) {
		pr_warning(" %s", word);
		return;
	}
	pr_warning(" '");
	for (; *word; word++) {
		if (*word == '\'')
			pr_warning("'\\''");
		else
			pr_warning("%c", *word);
	}
	pr_warning("'");
}

static void print_option(const char *option, const char *value)
{
	if (value) {
		print_word(option);
		print_word(value);
	}
}

static bool is_sampled(struct evsel *evsel)
{
	return !evsel__is_dummy_event(evsel) && !cs_etm_record__is_trace(evsel);
}

/* Did every event fail, with a branch stack that its PMU cannot give? */
static bool lacks_branch_stacks(struct evlist *evlist)
{
	struct evsel *evsel;
	bool lacks = false;

	evlist__for_each_entry(evlist, evsel) {
		if (!is_sampled(evsel))
			continue;
		if (!evsel->skippable || !evsel__has_br_stack(evsel) ||
		    (evsel->pmu && perf_pmu__file_exists(evsel->pmu, "caps/branches")))
			return false;
		lacks = true;
	}
	return lacks;
}

static bool wants_kernel_branches(struct evlist *evlist, const struct record_opts *opts)
{
	struct evsel *evsel;

	if (opts->branch_stack & PERF_SAMPLE_BRANCH_PLM_ALL)
		return opts->branch_stack & PERF_SAMPLE_BRANCH_KERNEL;
	evlist__for_each_entry(evlist, evsel) {
		if (is_sampled(evsel) && !evsel->core.attr.exclude_kernel)
			return true;
	}
	return false;
}

static void print_target(const struct target *target, const char **workload)
{
	if (target->system_wide)
		print_word("-a");
	if (target->per_thread)
		print_word("--per-thread");
	print_option("-C", target->cpu_list);
	print_option("-p", target->pid);
	if (!target->pid)
		print_option("-t", target->tid);
	if (*workload)
		print_word("--");
	while (*workload)
		print_word(*workload++);
}

void cs_etm_record__open_failed(struct evlist *evlist, const struct record_opts *opts,
				const struct perf_data *data, const char **workload)
{
	const char *path = data->path && strcmp(data->path, "perf.data") != 0 ? data->path : NULL;
	struct evsel *evsel;
	bool kernel;

	if (!lacks_branch_stacks(evlist) || !perf_pmus__find(CORESIGHT_ETM_PMU_NAME))
		return;

	kernel = wants_kernel_branches(evlist, opts) && !data->is_pipe &&
		 cs_etm_record__can_read_kcore();
	pr_warning(
		"There is no BRBE for this event, but CoreSight trace can give it branch stacks:\n"
		"    perf record -e %s",
		kernel ? "cs_etm// --kcore" : "cs_etm//u");
	evlist__for_each_entry(evlist, evsel) {
		if (is_sampled(evsel))
			print_option("-e", evsel__name(evsel));
	}
	if (opts->user_interval != ULLONG_MAX)
		pr_warning(" -c %" PRIu64, opts->user_interval);
	else if (opts->user_freq != UINT_MAX)
		pr_warning(" -F %u", opts->user_freq);
	print_option("-o", path);
	print_target(&opts->target, workload);
	pr_warning("\n    perf report --itrace=L");
	print_option("-i", path);
	pr_warning("\n");
}
