// SPDX-License-Identifier: GPL-2.0
#include "benchmark.h"
#include "../board/formatter.h"
#include "elf-file.h"
#include "program.h"
#include "random.h"
#include "records.h"
#include "util/cs-etm.h"
#include <linux/kernel.h>
#include <linux/time64.h>

#define NR_CPUS		     4
#define NR_TASKS	     6
#define FIRST_PID	     1000
#define NR_FUNCTIONS	     3000
#define BLOCKS_PER_TIMESTAMP 64
#define TIMESTAMPS_PER_SLICE 2000
/* The time in the kernel around a switch. */
#define SWITCH_NS 2000

static const char *const program_names[] = { "/compiler", "/database" };

struct benchmark {
	bool per_cpu;
	int nr_cpus, nr_tasks;
	u64 seed;
	u64 now;
	struct data_file file;
	struct formatter sink;
	struct program programs[ARRAY_SIZE(program_names)];
	struct program_thread tasks[NR_TASKS];
	struct synth_unit units[NR_CPUS];
	/* Each CPU's time and task, and how much trace its AUX area has had. */
	struct origin cpus[NR_CPUS];
	u64 aux_offsets[NR_CPUS];
};

static struct synth_task task_id(int task)
{
	return (struct synth_task){ FIRST_PID + task, FIRST_PID + task };
}

static struct program_thread *current_thread(struct benchmark *b, int cpu)
{
	return &b->tasks[b->cpus[cpu].task.pid - FIRST_PID];
}

static int start_task(struct benchmark *b, int task, const char *dir)
{
	size_t which = task % ARRAY_SIZE(program_names);
	struct program *program = &b->programs[which];
	struct origin at = { .time = b->now++, .task = task_id(task) };
	struct synth_map map = {
		.name = program_names[which],
		.start = 0xaaaa00000000 + 0x1000ULL * random_below(&b->seed, 1 << 18),
		.offset = ELF_FILE_CODE_OFFSET,
		.cpumode = PERF_RECORD_MISC_USER,
	};

	if (!program->nr_functions) {
		program->nr_functions = NR_FUNCTIONS;
		program->image.addr = ELF_FILE_CODE_OFFSET;
		program__generate(program, &b->seed);
		if (elf_file__write(dir, map.name, &program->image, false))
			return -1;
	}

	map.size = round_up(program->image.code.size, 0x1000);
	b->tasks[task] = (struct program_thread){ .program = program, .base = map.start };
	records__comm(&b->file, &at, map.name + 1, true);
	records__mmap(&b->file, &at, &map);
	return 0;
}

static void stamp(struct benchmark *b, int cpu)
{
	if (b->per_cpu)
		etm_packets__timestamp(&b->units[cpu].etm.packets, b->cpus[cpu].time);
}

static void switch_in(struct benchmark *b, int cpu, int task, bool first)
{
	struct synth_unit *unit = &b->units[cpu];
	struct origin *at = &b->cpus[cpu];

	*at = (struct origin){ .time = b->now, .cpu = cpu, .task = task_id(task) };
	if (b->per_cpu)
		records__switch(&b->file, at, false, NULL);
	if (first) {
		records__itrace_start(&b->file, at);
		records__hw_id(&b->file, at, 1, unit->trace_id, unit->sink);
	}

	at->time += SWITCH_NS;
	unit->etm.context.context_id = at->task.tid;
	unit->etm.context.has_context_id = b->per_cpu;
	etm__trace_on(&unit->etm, program_thread__pc(current_thread(b, cpu)));
	stamp(b, cpu);
}

static void run_to_timestamp(struct benchmark *b, int cpu)
{
	struct synth_unit *unit = &b->units[cpu];

	for (int i = 0; i < BLOCKS_PER_TIMESTAMP; i++) {
		struct program_step step = program_thread__step(current_thread(b, cpu), &b->seed);

		b->cpus[cpu].time += (step.end - step.start) / 4;
		if (step.svc) {
			etm_packets__exception(&unit->etm.packets, ETM_EXCEPTION_CALL, step.end);
			stamp(b, cpu);
			etm__trace_on(&unit->etm, step.next);
		} else {
			etm__branch(&unit->etm, step.flags, step.end, step.next);
		}
	}
	stamp(b, cpu);
	formatter__take(&b->sink, unit->trace_id, &unit->etm.packets.out);
}

/* A shared sink is drained by the @last CPU to stop. Returns the size of the trace. */
static size_t switch_out(struct benchmark *b, int cpu, bool last)
{
	struct synth_unit *unit = &b->units[cpu];
	struct origin *at = &b->cpus[cpu];
	size_t size = 0;

	etm_packets__exception(&unit->etm.packets, ETM_EXCEPTION_IRQ,
			       program_thread__pc(current_thread(b, cpu)));
	stamp(b, cpu);
	etm__disable(&unit->etm);
	formatter__take(&b->sink, unit->trace_id, &unit->etm.packets.out);

	b->now = at->time = max(b->now, at->time) + SWITCH_NS;
	if (b->per_cpu)
		records__switch(&b->file, at, true, NULL);
	if (last) {
		formatter__flush(&b->sink);
		size = b->sink.out.size;
		records__aux(&b->file, at, b->aux_offsets[cpu], size, 0);
		data_file__add_trace(&b->file, cpu, b->per_cpu ? cpu : -1, FIRST_PID,
				     b->aux_offsets[cpu], b->sink.out.data, size);
		records__finished_round(&b->file);
		b->aux_offsets[cpu] += size;
		b->sink.out.size = 0;
	}
	return size;
}

/* Each slice moves the tasks along by one CPU. Returns the size of its trace. */
static size_t run_slice(struct benchmark *b, int slice)
{
	size_t size = 0;

	b->now += SWITCH_NS;
	for (int cpu = 0; cpu < b->nr_cpus; cpu++)
		switch_in(b, cpu, (slice + cpu) % b->nr_tasks, !slice);
	for (int i = 0; i < TIMESTAMPS_PER_SLICE * b->nr_cpus; i++)
		run_to_timestamp(b, i % b->nr_cpus);
	for (int i = 1; i <= b->nr_cpus; i++)
		size += switch_out(b, (slice + i) % b->nr_cpus, i == b->nr_cpus);
	return size;
}

int benchmark__write(const char *dir, bool per_cpu, size_t size)
{
	struct benchmark b = {
		.per_cpu = per_cpu,
		.nr_cpus = per_cpu ? NR_CPUS : 1,
		.nr_tasks = per_cpu ? NR_TASKS : 1,
		.now = NSEC_PER_SEC,
		.file = { .untimed = !per_cpu, .user_only = true },
	};
	size_t written = 0;
	int err = 0;

	for (int cpu = 0; !err && cpu < b.nr_cpus; cpu++)
		err = synth_unit__init(&b.units[cpu], cpu,
				       per_cpu ? "etm4 timestamps cid" : "etm4");
	data_file__add(&b.file, &records__plain_clock);
	records__metadata(&b.file, b.units, b.nr_cpus, CS_HEADER_CURRENT_VERSION, false);
	for (int task = 0; !err && task < b.nr_tasks; task++)
		err = start_task(&b, task, dir);

	for (int slice = 0; !err && written < size; slice++)
		written += run_slice(&b, slice);
	err = err ?: data_file__write(&b.file, dir);

	for (int cpu = 0; cpu < b.nr_cpus; cpu++)
		synth_unit__exit(&b.units[cpu]);
	for (size_t i = 0; i < ARRAY_SIZE(b.programs); i++)
		program__exit(&b.programs[i]);
	bytes__exit(&b.sink.out);
	data_file__exit(&b.file);
	return err;
}
