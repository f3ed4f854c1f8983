// SPDX-License-Identifier: GPL-2.0
#include "world.h"
#include "calls.h"
#include "util/machine.h"
#include "util/maps.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include <perf/event.h>

/* Freed through @space, which is first. */
struct world_space {
	struct cs_space space;
	struct cs_world *world;
};

static struct machine *host(const struct cs_world *world)
{
	return &world->sideband->session->machines.host;
}

int cs_world__init(struct cs_world *world, struct cs_sideband *sideband, struct cs_tally *tally,
		   int (*fault)(void *data, u64 addr, bool can_wait), void *data)
{
	*world = (struct cs_world){
		.sideband = sideband,
		.tally = tally,
		.kernel_changed = true,
		.fault = fault,
		.fault_data = data,
	};
	return cs_tasks__init(&world->tasks, sideband) ?: cs_images__init(&world->images);
}

void cs_world__exit(struct cs_world *world)
{
	if (world->guest_space)
		cs_space__clear(world->guest_space);
	free(world->guest_space);
	cs_tasks__exit(&world->tasks);
	cs_images__exit(&world->images);
}

static int on_fault(struct cs_space *space, u64 addr, bool can_wait)
{
	struct cs_world *world = container_of(space, struct world_space, space)->world;

	return world->fault(world->fault_data, addr, can_wait);
}

static struct cs_space *findnew_space(struct cs_world *world, struct cs_space **place)
{
	struct world_space *new;

	if (*place)
		return *place;

	new = malloc(sizeof(*new));
	if (!new)
		return NULL;
	new->world = world;
	cs_space__init(&new->space, on_fault);
	*place = &new->space;
	return *place;
}

static void forget_code(struct cs_world *world, pid_t pid)
{
	struct cs_task *leader = cs_tasks__find(&world->tasks, pid);

	if (leader && leader->space)
		cs_space__clear(leader->space);
}

static bool any_map(struct map *map __maybe_unused, void *data __maybe_unused)
{
	return true;
}

/* Nothing that the thread ID stood for holds any longer. */
static void note_rebirth(struct cs_world *world, pid_t pid, pid_t tid, bool is_exec)
{
	struct thread *thread = machine__find_thread(host(world), pid, tid);
	struct cs_task *task = cs_tasks__find(&world->tasks, tid);

	if (pid == tid)
		forget_code(world, pid);
	/* perf keeps the old program's maps, which would pass for the new one's. */
	if (thread && is_exec)
		maps__remove_maps(thread__maps(thread), any_map, NULL);
	if (task) {
		task->pid = pid;
		if (!is_exec) {
			cs_calls__forget(task, NULL);
			task->has_run = false;
		}
		/* The system call goes on in the kernel, and has yet to return. */
		if (!task->has_left)
			task->left = (struct cs_entry){ .is_syscall = true, .number = -1 };
		task->has_left = task->left.is_reborn = true;
	}
	thread__put(thread);
}

static bool changes_kernel(const union perf_event *event)
{
	u8 cpumode = event->header.misc & PERF_RECORD_MISC_CPUMODE_MASK;

	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		return cpumode == PERF_RECORD_MISC_KERNEL ||
		       cpumode == PERF_RECORD_MISC_GUEST_KERNEL;
	case PERF_RECORD_KSYMBOL:
	case PERF_RECORD_BPF_EVENT:
		return true;
	default:
		return false;
	}
}

static int end_epoch(struct cs_world *world, pid_t pid)
{
	struct cs_task *leader = cs_tasks__find(&world->tasks, pid);

	if (!leader || !leader->epoch)
		return 0;
	leader->epoch = ++world->tasks.last_epoch;
	return cs_tally__flush(world->tally);
}

/* Settle all that rests on what @event is about to change. */
static int prepare_for(struct cs_world *world, const union perf_event *event)
{
	if (changes_kernel(event)) {
		world->kernel_changed = true;
		return cs_tally__flush(world->tally);
	}

	/* A thread that no record has told of has been its own leader. */
	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
	case PERF_RECORD_COMM:
	case PERF_RECORD_NAMESPACES:
		/* They all begin alike. */
		return end_epoch(world, event->comm.pid) ?: end_epoch(world, event->comm.tid);
	case PERF_RECORD_FORK:
		return end_epoch(world, event->fork.pid) ?: end_epoch(world, event->fork.tid);
	default:
		return 0;
	}
}

/*
 * Upstream's test of named threads wants even the call of a thread's function under the name that
 * the function then sets. Without timestamps, no output shows when that was.
 */
static int name_early(struct cs_world *world, const struct perf_record_fork *fork)
{
	const struct cs_sideband *sideband = world->sideband;
	const struct cs_task *task = cs_tasks__find(&world->tasks, fork->tid);
	const u32 *next = task ? cs_indexes__from(&task->changes, sideband->position) : NULL;
	const struct cs_record *record;
	struct thread *thread;
	int err;

	if (fork->pid == fork->tid || !next || !cs_indexes__holds(&task->changes, next))
		return 0;

	record = &sideband->records.items[*next];
	if (record->event->header.type != PERF_RECORD_COMM || record->tid != task->tid ||
	    (record->event->header.misc & PERF_RECORD_MISC_COMM_EXEC))
		return 0;

	thread = machine__find_thread(host(world), fork->pid, fork->tid);
	err = thread ? thread__set_comm(thread, record->event->comm.comm, fork->time) : 0;
	thread__put(thread);
	return err;
}

static void note_record(struct cs_world *world, const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		forget_code(world, event->mmap.pid);
		break;
	case PERF_RECORD_FORK:
		/* perf makes these up for threads that were there before it. */
		if (!(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
			note_rebirth(world, event->fork.pid, event->fork.tid, /*is_exec=*/false);
		break;
	case PERF_RECORD_COMM:
		if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			note_rebirth(world, event->comm.pid, event->comm.tid, /*is_exec=*/true);
		break;
	default:
		break;
	}
}

int cs_world__advance(struct cs_world *world, size_t position)
{
	struct cs_sideband *sideband = world->sideband;

	while (sideband->position < position && !session_done()) {
		const union perf_event *event = sideband->records.items[sideband->position].event;
		int err = prepare_for(world, event) ?: cs_sideband__deliver(sideband);

		if (!err && world->names_early && event->header.type == PERF_RECORD_FORK &&
		    !(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
			err = name_early(world, &event->fork);
		if (err)
			return err < 0 ? err : -EINVAL;
		note_record(world, event);
	}

	if (world->kernel_changed) {
		world->kernel_changed = false;
		world->kernel_floor = cs_images__kernel_floor(host(world));
		cs_tasks__clear_spaces(&world->tasks);
		if (world->guest_space)
			cs_space__clear(world->guest_space);
	}
	return 0;
}

struct cs_task *cs_world__task(struct cs_world *world, pid_t tid, int cpu)
{
	return cs_tasks__findnew(&world->tasks, tid ?: -2 - cpu);
}

/*
 * Whose thread is one that no record tells of? Trace from bare metal has one address space for
 * every context ID, which its file gives as process 0's. Otherwise it is nobody's.
 */
static pid_t default_pid(const struct cs_world *world, pid_t tid)
{
	const struct cs_task *zero = cs_tasks__find(&world->tasks, 0);

	return !tid || (zero && zero->maps.list.nr) ? 0 : -1;
}

int cs_world__identify(struct cs_world *world, struct cs_runner *runner, struct cs_space **space)
{
	pid_t pid = runner->task->pid;
	struct cs_task *leader;

	runner->thread = machine__find_thread(host(world), -1, runner->tid);
	if (!runner->thread || thread__pid(runner->thread) == -1) {
		thread__put(runner->thread);
		runner->thread = machine__findnew_thread(
			host(world), pid == -1 ? default_pid(world, runner->tid) : pid,
			runner->tid);
	}
	if (!runner->thread)
		return -ENOMEM;

	runner->pid = thread__pid(runner->thread);
	runner->kernel_floor = world->kernel_floor;
	leader = cs_tasks__findnew(&world->tasks, runner->pid == -1 ? runner->tid : runner->pid);
	*space = leader ? findnew_space(world,
					runner->guest ? &world->guest_space : &leader->space) :
			  NULL;
	if (!*space) {
		thread__zput(runner->thread);
		return -ENOMEM;
	}

	runner->leader = leader;
	if (!leader->epoch)
		leader->epoch = ++world->tasks.last_epoch;
	return 0;
}

int cs_world__map(struct cs_world *world, const struct cs_runner *runner, struct cs_space *space,
		  u64 addr)
{
	u8 cpumode = cs_runner__cpumode(runner, addr);
	struct machine *machine;
	struct thread *thread;
	int err;

	if (!runner->guest)
		return cs_images__map(&world->images, space, runner->thread, cpumode, addr);
	if (cpumode == PERF_RECORD_MISC_GUEST_USER)
		return -ENOENT;

	machine = machines__find_guest(&world->sideband->session->machines,
				       DEFAULT_GUEST_KERNEL_ID);
	if (machine && !machine__kernel_map(machine) && symbol_conf.default_guest_vmlinux_name)
		machine__create_kernel_maps(machine);
	thread = machine ? machine__idle_thread(machine) : NULL;
	if (!thread)
		return -ENOENT;

	err = cs_images__map(&world->images, space, thread, cpumode, addr);
	thread__put(thread);
	return err;
}
