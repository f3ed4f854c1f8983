/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Code that runs under KVM. With records from perf inject --guest-data, and the guest's context IDs
 * in the trace, a guest has threads as the host does. Otherwise all that a virtual CPU runs is its
 * host thread's, and only the guest's kernel or --guest-code can be read.
 */
#ifndef __CS_ETM_GUESTS_H
#define __CS_ETM_GUESTS_H

#include "runner.h"

struct cs_event;
struct evlist;
struct machines;

/* Mark the tasks that are virtual CPUs of guests with records. Returns 0 or -ENOMEM. */
int cs_guests__find_vcpus(struct cs_tasks *tasks, struct evlist *evlist);

/*
 * With the host at EL2: is @next, which follows @last at @event, a guest's? If so mark it, and make
 * it the guest's own thread if the file tells which that is. After a gap, @last is NULL.
 */
void cs_guests__identify(const struct cs_tasks *tasks, struct cs_runner *next,
			 const struct cs_runner *last, const struct cs_event *event);

/* @runner, a guest's, takes an exception. */
void cs_guests__note_exception(const struct cs_tasks *tasks, const struct cs_runner *runner,
			       const struct cs_entry *entry);

/* For a guest without threads: a reference to one that has its maps, or NULL. */
struct thread *cs_guests__stand_in(struct machines *machines, const struct cs_runner *runner);

#endif /* __CS_ETM_GUESTS_H */
