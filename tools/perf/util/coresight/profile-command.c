// SPDX-License-Identifier: GPL-2.0
/* perf coresight profile, and merge. */
#include "commands.h"
#include "counts.h"
#include "input.h"
#include "profile-set.h"
#include "util/debug.h"
#include "util/session.h"
#include "util/symbol.h"
#include "workers.h"
#include <linux/kernel.h>
#include <sched.h>

static const char *const default_outputs[] = { "perf.autofdo", "perf.llvm", "perf.bolt" };
static bool by_offset;

static int add_recording(struct profile_set *set, const struct input *input, const char *path)
{
	bool is_autofdo = input->format == PROFILE_AUTOFDO;
	struct binaries binaries = {};
	int err = counts__gather(input, path, /*with_blocks=*/false, &binaries);

	cs_array__for_each(binary, &binaries.list) {
		if (err)
			break;
		if (is_autofdo && !by_offset && profile__depends_on_offsets(*binary))
			pr_warning(
				"%s: This is for AutoFDO 0.19. For a later one, add --file-offsets.\n",
				basename((*binary)->name));
		err = profile_set__add_binary(set, *binary, input->format, by_offset);
	}
	binaries__exit(&binaries);
	return err;
}

static int write_set(struct profile_set *set, const struct input *input)
{
	if (!set->list.nr) {
		pr_err("Nothing is counted: no code ran that can be read and that passes the filters.\n");
		return -ENODATA;
	}

	return profile_set__write(set, input->output ?:
					       default_outputs[set->list.items->profile.format]);
}

int coresight__profile(int argc, const char **argv)
{
	cpu_set_t cpus;
	unsigned int nr_jobs = sched_getaffinity(0, sizeof(cpus), &cpus) ? 1 : CPU_COUNT(&cpus);
	const struct option options[] = {
		OPT_BOOLEAN(0, "file-offsets", &by_offset,
			    "give offsets in the file, as AutoFDO wants after 0.19"),
		OPT_UINTEGER('j', "jobs", &nr_jobs,
			     "decode so many inputs at once (default: CPUs)"),
		OPT_END(),
	};
	const struct syntax syntax = {
		.usage =
			"perf coresight profile --format autofdo|llvm|bolt [<options>] [<input>...]",
		.default_input = "perf.data",
		.takes_many_inputs = true,
		.formats = profile_formats,
		.default_outputs = default_outputs,
		.options = options,
	};
	struct profile_set set = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv);

	if (!err && by_offset && input.format != PROFILE_AUTOFDO) {
		pr_err("--file-offsets does not apply: it is for --format autofdo.\n");
		err = -EINVAL;
	}
	if (!err)
		err = input.paths.nr == 1 ?
			      add_recording(&set, &input, input.paths.items[0]) :
			      workers__run(&set, &input, add_recording, max(nr_jobs, 1U));
	err = err ?: write_set(&set, &input);
	profile_set__exit(&set);
	input__exit(&input);
	return err;
}

int coresight__merge(int argc, const char **argv)
{
	const struct syntax syntax = {
		.usage = "perf coresight merge [<options>] <profile or directory>...",
		.takes_many_inputs = true,
		.refused = (const char *[]){ "time", "cpu", "pid", "tid", "comms", "vmlinux",
					     "symfs", NULL },
		.refusal = "a profile has only addresses, so give it to perf coresight profile",
	};
	struct profile_set set = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv);

	if (!err && symbol__init(/*env=*/NULL))
		err = -EINVAL;
	cs_array__for_each(path, &input.paths)
		err = err ?: session_done() ? -EINTR : profile_set__read(&set, *path);
	err = err ?: write_set(&set, &input);
	profile_set__exit(&set);
	input__exit(&input);
	return err;
}
