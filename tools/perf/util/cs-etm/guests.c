// SPDX-License-Identifier: GPL-2.0
#include "guests.h"
#include "decoder/decoder.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/machine.h"
#include "util/symbol.h"

int cs_guests__find_vcpus(struct cs_tasks *tasks, struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		for (u32 i = 0; i < evsel->core.ids; i++) {
			const struct perf_sample_id *id = evlist__id2sid(evlist, evsel->core.id[i]);
			struct cs_task *task;

			if (!id || !id->machine_pid)
				continue;
			task = cs_tasks__findnew(tasks, CS_HOST, id->tid);
			if (!task)
				return -ENOMEM;
			task->guest_vm = id->machine_pid;
			task->vcpu = id->vcpu.cpu;
		}
	}
	return 0;
}

void cs_guests__identify(const struct cs_tasks *tasks, struct cs_runner *next,
			 const struct cs_runner *last, const struct cs_event *event)
{
	struct cs_task *host = next->el <= 1 ? cs_tasks__find(tasks, CS_HOST, next->tid) : NULL;

	/* The host returns to its own EL0 just as it does to a guest's, but for the address. */
	next->guest = next->el == 1 || (!next->el && last && last->guest) ||
		      (host && host->guest_left.addr &&
		       cs_entry__resumes_at(&host->guest_left, event->addr));
	if (!next->guest || !host)
		return;

	host->guest_left.addr = 0;
	if (host->guest_vm && event->context.has_context_id) {
		next->vm = host->guest_vm;
		next->vcpu = host->vcpu;
		next->tid = event->context.context_id;
	}
}

void cs_guests__note_exception(const struct cs_tasks *tasks, const struct cs_runner *runner,
			       const struct cs_entry *entry)
{
	struct cs_task *host = cs_tasks__find(tasks, CS_HOST, runner->host_tid);

	if (host && !runner->el)
		host->guest_left = *entry;
}

struct thread *cs_guests__stand_in(struct machines *machines, const struct cs_runner *runner)
{
	struct machine *machine;

	if (symbol_conf.guest_code)
		return machines__findnew_guest_code(machines, runner->pid);

	machine = machines__find_guest(machines, max(runner->pid, DEFAULT_GUEST_KERNEL_ID));
	if (machine && !machine__kernel_map(machine) && symbol_conf.default_guest_vmlinux_name)
		machine__create_kernel_maps(machine);
	return machine ? machine__idle_thread(machine) : NULL;
}
