// SPDX-License-Identifier: GPL-2.0
/* perf coresight import. */
#include "commands.h"
#include "input.h"
#include "memory.h"
#include "outfile.h"
#include "recording.h"
#include "snapshot.h"
#include "util/cs-etm.h"
#include "util/cs-etm/decoder/frames.h"
#include "util/debug.h"
#include "util/symbol.h"
#include <api/fs/fs.h>
#include <limits.h>
#include <perf/cpumap.h>
#include <sys/stat.h>
#include <unistd.h>

struct buffer {
	u8 *data;
	size_t size;
};

static int append_file(struct buffer *buffer, const char *path)
{
	size_t size;
	char *data;
	u8 *grown;
	int err = filename__read_str(path, &data, &size);

	if (err) {
		pr_err("Cannot read %s: %s\n", path, strerror(-err));
		return -EIO;
	}

	grown = realloc(buffer->data, buffer->size + size + 1);
	if (grown) {
		memcpy(grown + buffer->size, data, size);
		*buffer = (struct buffer){ grown, buffer->size + size };
	}
	free(data);
	return grown ? 0 : -ENOMEM;
}

/* The frames may also hold sources that perf would not know, such as an STM. */
static int add_frames(struct recording *recording, const struct cs_unit *unit, struct buffer frames)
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

static int add_trace(struct recording *recording, const struct snapshot_core *core)
{
	struct buffer buffer = {};
	int err = 0;

	cs_array__for_each(path, &core->files)
		err = err ?: append_file(&buffer, *path);
	if (!err && core->has_frames)
		err = add_frames(recording, &core->unit, buffer);
	else if (!err && buffer.size)
		err = recording__add_trace(recording, core->unit.cpu, buffer.data, buffer.size,
					   /*is_cut=*/false);
	free(buffer.data);
	return err;
}

static int add_units(struct recording *recording, const struct snapshot *snapshot, const char *comm)
{
	struct cs_unit *units = calloc(snapshot->cores.nr, sizeof(*units));
	int err = -ENOMEM;

	for (size_t i = 0; units && i < snapshot->cores.nr; i++) {
		units[i] = snapshot->cores.items[i].unit;
		/* There is no other clock, so a tick is taken to be a nanosecond. */
		units[i].virtual_time = true;
		/* With VMIDs, perf would take the host to be Linux at EL2, and EL1 to be a guest. */
		units[i].config.configr &= ~(TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT);
	}
	if (units)
		err = recording__add_units(recording, units, snapshot->cores.nr, comm);
	free(units);
	return err;
}

static int write_recording(const struct snapshot *snapshot, const struct outfile *out)
{
	struct recording *recording = recording__new(fileno(out->fp), /*is_pipe=*/!out->temporary);
	int err;

	if (!recording)
		return -ENOMEM;

	err = add_units(recording, snapshot, "snapshot") ?:
		      memory__add(recording, snapshot, symbol_conf.vmlinux_name);
	cs_array__for_each(core, &snapshot->cores)
		err = err ?: add_trace(recording, core);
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

	cs_array__for_each(core, &snapshot->cores) {
		if (!err && wants_cpu(cpus, core->unit.cpu))
			err = cs_array__add(&chosen->cores, *core);
	}
	cs_array__for_each(dump, &snapshot->dumps) {
		if (!err && wants_cpu(cpus, dump->cpu) &&
		    input__wants_name(basename(dump->path), dump->path))
			err = cs_array__add(&chosen->dumps, *dump);
	}
	perf_cpu_map__put(cpus);

	if (!err && !chosen->cores.nr) {
		pr_err("No %score of the snapshot has a trace source and a buffer.\n",
		       cpu_list ? "such " : "");
		err = -ENODATA;
	}
	return err;
}

/* As perf record does. */
static void keep_old(const struct outfile *out)
{
	char old[PATH_MAX + sizeof(".old")];

	scnprintf(old, sizeof(old), "%s.old", out->path);
	if (out->temporary && !access(out->path, F_OK))
		rename(out->path, old);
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
	if (!err)
		keep_old(&out);

	free(chosen.cores.items);
	free(chosen.dumps.items);
	snapshot__exit(&snapshot);
	input__exit(&input);
	return outfile__finish(&out, err);
}
