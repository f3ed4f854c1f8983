// SPDX-License-Identifier: GPL-2.0
/* perf coresight import. */
#include "commands.h"
#include "contents.h"
#include "input.h"
#include "memory.h"
#include "outfile.h"
#include "recording.h"
#include "snapshot.h"
#include "util/cs-etm.h"
#include "util/cs-etm/decoder/frames.h"
#include "util/debug.h"
#include "util/symbol.h"
#include <limits.h>
#include <perf/cpumap.h>
#include <unistd.h>

/* The frames may also hold sources that perf would not know, such as an STM. */
static int add_frames(struct recording *recording, const struct cs_unit *unit,
		      struct contents frames)
{
	u8 *bytes = malloc(frames.size + 2 * CS_FRAME_SIZE);
	int err = bytes ? 0 : -ENOMEM;

	for (size_t at = 0; !err && at < frames.size; at += CS_FRAME_SIZE) {
		struct cs_input input = { .data = frames.data + at, .trace_id = unit->trace_id };
		struct cs_frame_survey survey;
		size_t size;

		input.size = cs_frames__survey(input.data, frames.size - at, &survey);
		at += input.size;
		size = cs_input__read(&input, bytes, frames.size + 2 * CS_FRAME_SIZE);
		if (size)
			err = recording__add_trace(recording, unit->cpu, bytes, size,
						   /*is_cut=*/at + CS_FRAME_SIZE < frames.size);
	}
	free(bytes);
	return err;
}

static int add_trace(struct recording *recording, const struct snapshot_trace *trace)
{
	struct contents buffer = {};
	int err = 0;

	cs_array__for_each(path, &trace->files)
		err = err ?: contents__append(&buffer, *path, SIZE_MAX);
	if (!err && trace->has_frames)
		err = add_frames(recording, &trace->unit, buffer);
	else if (!err && buffer.size)
		err = recording__add_trace(recording, trace->unit.cpu, buffer.data, buffer.size,
					   /*is_cut=*/false);
	free(buffer.data);
	return err;
}

static bool is_alike(const struct cs_config *a, const struct cs_config *b)
{
	return !memcmp(a, b, offsetof(struct cs_config, quick));
}

/*
 * perf.data has one configuration for a CPU, so a core's trace in any other gets a CPU of its own.
 */
static int add_units(struct recording *recording, const struct snapshot *snapshot)
{
	struct cs_unit *units = calloc(snapshot->traces.nr, sizeof(*units)), *first = NULL;
	int next_cpu = snapshot->nr_cores, err;
	size_t nr = 0;

	if (!units)
		return -ENOMEM;

	cs_array__for_each(trace, &snapshot->traces) {
		struct cs_unit *unit = &trace->unit;

		/* There is no other clock, so a tick is taken to be a nanosecond. */
		unit->virtual_time = true;
		/*
		 * With VMIDs, perf would take the host to be Linux at EL2, and EL1 to be a guest.
		 */
		unit->config.configr &= ~(TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT);

		if (!first || first->cpu != unit->cpu) {
			first = &units[nr];
		} else if (is_alike(&first->config, &unit->config)) {
			continue;
		} else {
			pr_warning(
				"Core %d has trace with other settings too, which becomes CPU %d.\n",
				unit->cpu, next_cpu);
			unit->cpu = next_cpu++;
		}
		units[nr++] = *unit;
	}
	err = recording__add_units(recording, units, nr, "snapshot");
	free(units);
	return err;
}

static bool has_kernel(const struct snapshot *snapshot)
{
	cs_array__for_each(dump, &snapshot->dumps) {
		if (recording__is_kernel(dump->addr))
			return true;
	}
	return symbol_conf.vmlinux_name;
}

static int write_recording(const struct snapshot *snapshot, const struct outfile *out)
{
	struct recording *recording = recording__new(fileno(out->fp), /*is_pipe=*/!out->temporary,
						     has_kernel(snapshot));
	int err;

	if (!recording)
		return -ENOMEM;

	err = add_units(recording, snapshot) ?:
		      memory__add(recording, snapshot, symbol_conf.vmlinux_name);
	cs_array__for_each(trace, &snapshot->traces)
		err = err ?: add_trace(recording, trace);
	return recording__finish(recording, err);
}

static bool wants_cpu(const struct perf_cpu_map *cpus, int cpu)
{
	return !cpus || cpu < 0 || perf_cpu_map__has(cpus, (struct perf_cpu){ .cpu = cpu });
}

/* Make @chosen the part of @snapshot that --cpu and --dsos leave. It owns only its two arrays. */
static int choose(struct snapshot *chosen, const struct snapshot *snapshot, const char *cpu_list)
{
	struct perf_cpu_map *cpus = cpu_list ? perf_cpu_map__new(cpu_list) : NULL;
	int err = 0;

	if (cpu_list && !cpus) {
		pr_err("%s is not a list of CPUs.\n", cpu_list);
		return -EINVAL;
	}

	chosen->nr_cores = snapshot->nr_cores;
	cs_array__for_each(trace, &snapshot->traces) {
		if (!err && wants_cpu(cpus, trace->unit.cpu))
			err = cs_array__add(&chosen->traces, *trace);
	}
	cs_array__for_each(dump, &snapshot->dumps) {
		if (!err && wants_cpu(cpus, dump->cpu) &&
		    input__wants_name(basename(dump->path), dump->path))
			err = cs_array__add(&chosen->dumps, *dump);
	}
	perf_cpu_map__put(cpus);

	if (!err && !chosen->traces.nr) {
		pr_err("No %score of the snapshot has a trace source and a buffer.\n",
		       cpu_list ? "such " : "");
		err = -ENODATA;
	}
	return err;
}

int coresight__import(int argc, const char **argv)
{
	const struct syntax syntax = {
		.usage = "perf coresight import [<options>] <snapshot directory>",
		.refused = (const char *[]){ "time", "pid", "tid", "comms", "symfs", NULL },
		.refusal =
			"nothing is decoded yet, so give it to the command that reads the result",
	};
	struct snapshot snapshot = {}, chosen = {};
	struct outfile out = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv);

	if (!err && symbol__init(/*env=*/NULL))
		err = -EINVAL;
	err = err						       ?:
		      snapshot__read(&snapshot, input.paths.items[0])  ?:
		      choose(&chosen, &snapshot, input.cpu_list)       ?:
		      outfile__open(&out, input.output ?: "perf.data") ?:
		      write_recording(&chosen, &out);
	/* As perf record does. */
	out.keeps_old = true;

	free(chosen.traces.items);
	free(chosen.dumps.items);
	snapshot__exit(&snapshot);
	input__exit(&input);
	return outfile__finish(&out, err);
}
