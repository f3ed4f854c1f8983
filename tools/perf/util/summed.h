/* SPDX-License-Identifier: GPL-2.0 */
/* For tools that only count samples, and may so be given many as one: see itrace_synth_opts.sum. */
#ifndef __PERF_SUMMED_H
#define __PERF_SUMMED_H

#include <linux/types.h>
#include <stdbool.h>

struct branch_info;
struct branch_type_stat;
struct hist_entry;
struct hists;
struct perf_sample;

/* The size of perf_sample.hints. */
#define SAMPLE_HINT_BITS 18

/* The ITRACE_SUM_* flags that leave a report with the present sort keys and filters as it is. */
unsigned int summed__flags_for_report(bool filters_cpus);

/* As hists__inc_nr_samples(), for all the samples that @sample stands for. */
void summed__count_sample(struct hists *hists, const struct perf_sample *sample, bool filtered);

/* Count the type of @branch for each of the further samples that @sample stands for. */
void summed__count_branch(struct branch_type_stat *stat, struct branch_info *branch,
			  const struct perf_sample *sample);

/*
 * A place in which to keep the entry that @wanted turns out to match, to spare the next search. It
 * holds a live entry, which may be another, or NULL. Without hints in @sample, it is @spare.
 */
struct hist_entry **summed__guess_entry(const struct perf_sample *sample,
					const struct hist_entry *wanted, struct hist_entry **spare);

#endif /* __PERF_SUMMED_H */
