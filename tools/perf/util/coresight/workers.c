// SPDX-License-Identifier: GPL-2.0
#include "workers.h"
#include "input.h"
#include "util/cs-etm/scratch.h"
#include "util/debug.h"
#include "util/session.h"
#include "util/util.h"
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct workers {
	const struct input *input;
	workers_fn add;
	/* Where each leaves its profiles. */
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
	_exit(workers->add(&set, input, input->paths.items[index]) ||
	      (set.list.nr && profile_set__write(&set, directory)));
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
	rm_rf(directory);
	return err;
}

int workers__run(struct profile_set *set, const struct input *input, workers_fn add, size_t nr_jobs)
{
	struct workers workers = { .input = input, .add = add };
	size_t next = 0;
	int err = 0;

	if (!mkdtemp(cs_scratch__template(workers.scratch))) {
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
	rm_rf(workers.scratch);
	free(workers.pids);
	return err;
}
