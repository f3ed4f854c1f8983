// SPDX-License-Identifier: GPL-2.0
#include "world.h"
#include "calls.h"
#include "guests.h"
#include "util/machine.h"
#include "util/maps.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/thread.h"
#include <perf/event.h>

/* Two bytes of trace can make dozens of calls, and six a thread. */
#define MAX_FRAMES	    (4 << 20)
#define MAX_UNKNOWN_THREADS 65536

/* Freed through @space, which is first. */
struct world_space {
	struct cs_space space;
	struct cs_world *world;
};

static struct machine *machine_of(const struct cs_world *world, pid_t vm)
{
	return cs_sideband__machine(world->sideband, vm);
}

int cs_world__init(struct cs_world *world, struct cs_sideband *sideband, struct cs_tally *tally,
		   int (*fault)(void *data, u64 addr, bool can_wait), void *data)
{
	*world = (struct cs_world){
		.sideband = sideband,
		.tally = tally,
		.spare_frames = MAX_FRAMES,
		.kernel_changed = true,
		.fault = fault,
		.fault_data = data,
	};
	return cs_tasks__init(&world->tasks, sideband)				       ?:
		       cs_guests__find_vcpus(&world->tasks, sideband->session->evlist) ?:
		       cs_images__init(&world->images);
}

void cs_world__exit(struct cs_world *world)
{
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

static void forget_code(struct cs_world *world, pid_t vm, pid_t pid)
{
	struct cs_task *leader = cs_tasks__find(&world->tasks, vm, pid);

	if (leader && leader->space)
		cs_space__clear(leader->space);
}

static bool any_map(struct map *map __maybe_unused, void *data __maybe_unused)
{
	return true;
}

/* Nothing that the thread ID stood for holds any longer. */
static void note_rebirth(struct cs_world *world, pid_t vm, pid_t pid, pid_t tid, bool is_exec)
{
	struct thread *thread = machine__find_thread(machine_of(world, vm), pid, tid);
	struct cs_task *task = cs_tasks__find(&world->tasks, vm, tid);

	if (pid == tid)
		forget_code(world, vm, pid);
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

static int end_epoch(struct cs_world *world, pid_t vm, pid_t pid)
{
	struct cs_task *leader = cs_tasks__find(&world->tasks, vm, pid);

	if (!leader || !leader->epoch)
		return 0;
	leader->epoch = ++world->tasks.last_epoch;
	return cs_tally__flush(world->tally);
}

static int end_both_epochs(struct cs_world *world, pid_t vm, pid_t pid, pid_t tid)
{
	return end_epoch(world, vm, pid) ?: end_epoch(world, vm, tid);
}

/* Settle all that rests on what @event is about to change. */
static int prepare_for(struct cs_world *world, pid_t vm, const union perf_event *event)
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
		return end_both_epochs(world, vm, event->comm.pid, event->comm.tid);
	case PERF_RECORD_FORK:
		return end_both_epochs(world, vm, event->fork.pid, event->fork.tid);
	default:
		return 0;
	}
}

/*
 * Upstream's test of named threads wants even the call of a thread's function under the name that
 * the function then sets. Without timestamps, no output shows when that was.
 */
static int name_early(struct cs_world *world, pid_t vm, const struct perf_record_fork *fork)
{
	const struct cs_sideband *sideband = world->sideband;
	const struct cs_task *task = cs_tasks__find(&world->tasks, vm, fork->tid);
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

	thread = machine__find_thread(machine_of(world, vm), fork->pid, fork->tid);
	err = thread ? thread__set_comm(thread, record->event->comm.comm, fork->time) : 0;
	thread__put(thread);
	return err;
}

static void note_record(struct cs_world *world, pid_t vm, const union perf_event *event)
{
	switch (event->header.type) {
	case PERF_RECORD_MMAP:
	case PERF_RECORD_MMAP2:
		forget_code(world, vm, event->mmap.pid);
		break;
	case PERF_RECORD_FORK:
		/* perf makes these up for threads that were there before it. */
		if (!(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
			note_rebirth(world, vm, event->fork.pid, event->fork.tid,
				     /*is_exec=*/false);
		break;
	case PERF_RECORD_COMM:
		if (event->header.misc & PERF_RECORD_MISC_COMM_EXEC)
			note_rebirth(world, vm, event->comm.pid, event->comm.tid, /*is_exec=*/true);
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
		pid_t vm = sideband->records.items[sideband->position].vm;
		int err = prepare_for(world, vm, event) ?: cs_sideband__deliver(sideband);

		if (!err && world->names_early && event->header.type == PERF_RECORD_FORK &&
		    !(event->header.misc & PERF_RECORD_MISC_FORK_EXEC))
			err = name_early(world, vm, &event->fork);
		if (err)
			return err < 0 ? err : -EINVAL;
		note_record(world, vm, event);
	}

	if (world->kernel_changed) {
		world->kernel_changed = false;
		world->kernel_floor = cs_images__kernel_floor(machine_of(world, CS_HOST));
		cs_tasks__clear_spaces(&world->tasks);
	}
	return 0;
}

struct cs_task *cs_world__task(struct cs_world *world, pid_t vm, pid_t tid, int cpu)
{
	struct cs_task *task = cs_tasks__find(&world->tasks, vm, tid ?: -2 - cpu);

	if (task)
		return task;
	if (tid && ++world->nr_unknown_threads > MAX_UNKNOWN_THREADS)
		tid = -1;
	return cs_tasks__findnew(&world->tasks, vm, tid ?: -2 - cpu);
}

/*
 * Whose thread is one that no record tells of? Trace from bare metal has one address space for
 * every context ID, which its file gives as process 0's. Otherwise it is nobody's.
 */
static pid_t default_pid(const struct cs_world *world, pid_t tid)
{
	const struct cs_task *zero = cs_tasks__find(&world->tasks, CS_HOST, 0);

	return !tid || (zero && zero->maps.list.nr) ? 0 : -1;
}

static struct cs_task *findnew_leader(struct cs_world *world, const struct cs_runner *runner)
{
	pid_t pid = runner->pid == -1 ? runner->tid : runner->pid;

	/* A guest without threads still has an address space of its own. */
	if (cs_runner__is_lent(runner))
		return cs_tasks__findnew(&world->tasks, pid, INT_MIN);
	return cs_tasks__findnew(&world->tasks, runner->vm, pid);
}

int cs_world__identify(struct cs_world *world, struct cs_runner *runner, struct cs_space **space)
{
	struct machine *machine = machine_of(world, runner->vm);
	pid_t pid = runner->task->pid;
	struct cs_task *leader;

	runner->thread = machine__find_thread(machine, -1, runner->tid);
	if (!runner->thread || thread__pid(runner->thread) == -1) {
		thread__put(runner->thread);
		runner->thread = machine__findnew_thread(
			machine, pid == -1 ? default_pid(world, runner->tid) : pid, runner->tid);
	}
	if (!runner->thread)
		return -ENOMEM;

	runner->pid = thread__pid(runner->thread);
	/* perf has only a process's maps for --guest-code, at whatever level that runs. */
	runner->kernel_floor = cs_runner__is_lent(runner) && !symbol_conf.guest_code ?
				       0 :
				       world->kernel_floor;
	leader = findnew_leader(world, runner);
	*space = leader ? findnew_space(world, &leader->space) : NULL;
	if (!*space) {
		thread__zput(runner->thread);
		return -ENOMEM;
	}

	runner->leader = leader;
	runner->spare_frames = &world->spare_frames;
	if (!leader->epoch)
		leader->epoch = ++world->tasks.last_epoch;
	return 0;
}

int cs_world__map(struct cs_world *world, const struct cs_runner *runner, struct cs_space *space,
		  u64 addr)
{
	struct thread *thread = cs_runner__is_lent(runner) ?
					cs_guests__stand_in(&world->sideband->session->machines,
							    runner) :
					thread__get(runner->thread);
	int err = -ENOENT;

	if (thread)
		err = cs_images__map(&world->images, space, thread,
				     cs_runner__cpumode(runner, addr), addr);
	thread__put(thread);
	return err;
}
