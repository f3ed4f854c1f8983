/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Without DSOs, the text of a branch entry is two addresses in a form that depends only on its
 * flags. Each form is taken from what perf script's own code prints for addresses of 0.
 */
#ifndef __PERF_BRSTACK_FORMS_H
#define __PERF_BRSTACK_FORMS_H

#include "branch.h"
#include <linux/types.h>
#include <stdio.h>

struct evsel;
struct perf_sample;
struct thread;

typedef int (*script_brstack_fn)(struct perf_sample *sample, struct thread *thread,
				 struct evsel *evsel, FILE *fp);

#define BRSTACK_FORM_BITS 10

/* All zeros at first. */
struct brstack_forms {
	struct brstack_form {
		u64 flags;
		/* The text before, between and after the addresses. The last is empty if unused. */
		char before[8], between[8], after[64];
		u8 before_size, between_size, after_size;
	} forms[1 << BRSTACK_FORM_BITS];
};

/* Have @print print @sample as if @entry were all of its branch stack. */
void brstack__print_entry(script_brstack_fn print, struct perf_sample *sample,
			  struct thread *thread, struct branch_entry entry, FILE *fp);

/* As @print, for a sample that has a branch stack. */
void brstack_forms__print(struct brstack_forms *forms, script_brstack_fn print,
			  struct perf_sample *sample, struct thread *thread, FILE *fp);

#endif /* __PERF_BRSTACK_FORMS_H */
