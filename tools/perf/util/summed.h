/* SPDX-License-Identifier: GPL-2.0 */
/* For tools that only count samples, and may so be given many as one: see itrace_synth_opts.sum. */
#ifndef __PERF_SUMMED_H
#define __PERF_SUMMED_H

#include <linux/types.h>
#include <stdbool.h>

struct branch_info;
struct branch_type_stat;
struct callchain_cursor;
struct hist_entry;
struct hists;
struct perf_sample;
struct thread;

/* For perf_sample.hints: what the tool has found out for earlier samples. NULL if out of memory. */
struct sample_hints *sample_hints__new(void);
void sample_hints__delete(struct sample_hints *hints);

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

/* Append the frame of @sample's chain at @ip. Returns false if it has to be resolved. */
bool summed__append_frame(const struct perf_sample *sample, struct thread *thread,
			  struct callchain_cursor *cursor, u8 cpumode, u64 ip);

/* One has just been, with @nr_before nodes in @cursor. */
void summed__keep_frame(const struct perf_sample *sample, const struct callchain_cursor *cursor,
			u64 nr_before, u8 cpumode);

#endif /* __PERF_SUMMED_H */
