// SPDX-License-Identifier: GPL-2.0
/* perf coresight profile, and merge. */
#include "commands.h"
#include "counts.h"
#include "input.h"
#include "profile-set.h"
#include "util/debug.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/util.h"
#include <ftw.h>
#include <limits.h>
#include <linux/kernel.h>
#include <sched.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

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
		err = profile_set__add_binary(set, *binary, input->format, is_autofdo && by_offset);
	}
	binaries__exit(&binaries);
	return err;
}

/* perf's state is global, so each recording gets a process, which leaves its profiles in @scratch. */
struct workers {
	const struct input *input;
	char scratch[PATH_MAX];
	/* For each input: its process while that runs, and otherwise 0. */
	pid_t *pids;
	size_t nr_running;
};

static void directory_of(const struct workers *workers, size_t index, char *path, size_t size)
{
	scnprintf(path, size, "%s/%zu/", workers->scratch, index);
}

static int start_worker(struct workers *workers, size_t index)
{
	const struct input *input = workers->input;
	struct profile_set set = {};
	char directory[PATH_MAX + 32];
	pid_t pid = fork();

	if (pid < 0) {
		pr_err("Cannot start a process: %m\n");
		return -EAGAIN;
	}
	if (pid) {
		workers->pids[index] = pid;
		workers->nr_running++;
		return 0;
	}

	prctl(PR_SET_PDEATHSIG, SIGTERM);
	directory_of(workers, index, directory, sizeof(directory));
	_exit(add_recording(&set, input, input->paths.items[index]) ||
	      (set.list.nr && profile_set__write(&set, directory)));
}

static int remove_file(const char *path, const struct stat *status __maybe_unused,
		       int type __maybe_unused, struct FTW *place __maybe_unused)
{
	return remove(path);
}

static void remove_tree(const char *path)
{
	nftw(path, remove_file, /*nopenfd=*/4, FTW_DEPTH | FTW_PHYS);
}

/* Wait for any worker, and add its result to @set. */
static int reap_worker(struct workers *workers, struct profile_set *set)
{
	char directory[PATH_MAX + 32];
	size_t index = 0;
	int status, err;
	pid_t pid = wait(&status);

	if (pid < 0)
		return -EINTR;
	while (index < workers->input->paths.nr && workers->pids[index] != pid)
		index++;
	if (index == workers->input->paths.nr)
		return 0;

	workers->pids[index] = 0;
	workers->nr_running--;
	if (status) {
		pr_err("Could not decode %s.\n", workers->input->paths.items[index]);
		return -EINVAL;
	}

	directory_of(workers, index, directory, sizeof(directory));
	err = access(directory, F_OK) ? 0 : profile_set__read(set, directory);
	remove_tree(directory);
	return err;
}

static int add_recordings(struct profile_set *set, const struct input *input, size_t nr_jobs)
{
	struct workers workers = { .input = input };
	size_t next = 0;
	int err = 0;

	scnprintf(workers.scratch, sizeof(workers.scratch), "%s/perf-coresight.XXXXXX",
		  getenv("TMPDIR") ?: "/tmp");
	if (!mkdtemp(workers.scratch)) {
		pr_err("Cannot make %s: %m\n", workers.scratch);
		return -EIO;
	}

	workers.pids = calloc(input->paths.nr, sizeof(*workers.pids));
	err = workers.pids ? 0 : -ENOMEM;
	while (!err && (next < input->paths.nr || workers.nr_running)) {
		if (session_done())
			err = -EINTR;
		else if (next < input->paths.nr && workers.nr_running < nr_jobs)
			err = start_worker(&workers, next++);
		else
			err = reap_worker(&workers, set);
	}

	for (size_t i = 0; i < next; i++) {
		if (workers.pids[i] && !kill(workers.pids[i], SIGKILL))
			waitpid(workers.pids[i], NULL, 0);
	}
	remove_tree(workers.scratch);
	free(workers.pids);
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

	if (!err)
		err = input.paths.nr == 1 ? add_recording(&set, &input, input.paths.items[0]) :
					    add_recordings(&set, &input, max(nr_jobs, 1U));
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
