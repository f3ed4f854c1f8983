// SPDX-License-Identifier: GPL-2.0
#include "command.h"
#include "util.h"
#include <errno.h>
#include <fcntl.h>
#include <pty.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

struct output {
	enum message_type type;
	int fd;
	atomic_bool unwanted;
};

static pid_t pid;
static int input;
static struct output outputs[] = { { .type = MSG_STDOUT }, { .type = MSG_STDERR } };
static int nr_outputs;
static sem_t output_ended;

/* Holds a chunk of input, so that a command that does not read holds up no other message. */
static int backlog[2];

static void *relay_input(void *unused)
{
	char buf[CHANNEL_CHUNK];
	ssize_t size;

	while ((size = read(backlog[0], buf, sizeof(buf))) > 0 && write_all(input, buf, size))
		channel__send_number(MSG_TAKEN, size);
	close(input);
	return unused;
}

static void *relay_output(void *arg)
{
	struct output *output = arg;
	char buf[CHANNEL_CHUNK];
	ssize_t size;

	while ((size = read(output->fd, buf, sizeof(buf))) > 0 && !output->unwanted)
		channel__send(output->type, buf, size);
	close(output->fd);
	sem_post(&output_ended);
	return NULL;
}

static void *await_exit(void *unused)
{
	int status = 0;

	/* Orphans are our children too. */
	while (wait(&status) != pid)
		;
	kill(-1, SIGKILL);
	while (wait(NULL) > 0)
		;
	for (int i = 0; i < nr_outputs; i++)
		sem_wait(&output_ended);
	sync();
	channel__send_number(MSG_EXITED, status);
	return unused;
}

/* Fails with a shell's statuses. */
static __attribute__((noreturn)) void execute(char *const argv[])
{
	int error;

	signal(SIGPIPE, SIG_DFL);
	execvp(argv[0], argv);
	error = errno;
	fprintf(stderr, "board: %s: %s\n", argv[0], strerror(error));
	_exit(error == ENOENT ? 127 : 126);
}

static void start_on_terminal(char *const argv[])
{
	pid = forkpty(&outputs[0].fd, NULL, NULL, NULL);
	if (!pid)
		execute(argv);
	input = dup(outputs[0].fd);
	nr_outputs = 1;
}

static void start_on_pipes(char *const argv[])
{
	int in[2], out[2], err[2];

	if (pipe2(in, O_CLOEXEC) || pipe2(out, O_CLOEXEC) || pipe2(err, O_CLOEXEC))
		die("make pipes");
	pid = fork();
	if (!pid) {
		setsid();
		dup2(in[0], STDIN_FILENO);
		dup2(out[1], STDOUT_FILENO);
		dup2(err[1], STDERR_FILENO);
		execute(argv);
	}
	close(in[0]);
	close(out[1]);
	close(err[1]);
	input = in[1];
	outputs[0].fd = out[0];
	outputs[1].fd = err[0];
	nr_outputs = 2;
}

void command__start(char *const argv[], bool terminal)
{
	signal(SIGPIPE, SIG_IGN);
	if (terminal)
		start_on_terminal(argv);
	else
		start_on_pipes(argv);
	if (pid < 0 || pipe2(backlog, O_CLOEXEC))
		die("start %s", argv[0]);

	sem_init(&output_ended, 0, 0);
	for (int i = 0; i < nr_outputs; i++)
		start_thread(relay_output, &outputs[i]);
	start_thread(relay_input, NULL);
	start_thread(await_exit, NULL);
}

void command__handle(const struct message *message)
{
	const uint32_t *number = message->data;

	switch (message->type) {
	case MSG_STDIN:
		if (message->size)
			write_all(backlog[1], message->data, message->size);
		else
			close(backlog[1]);
		break;
	case MSG_CLOSE:
		outputs[*number == MSG_STDERR].unwanted = true;
		break;
	case MSG_SIGNAL:
		/* It may not have made its process group yet. */
		if (kill(-pid, (int)*number))
			kill(pid, (int)*number);
		break;
	case MSG_RESIZE:
		ioctl(input, TIOCSWINSZ, message->data);
		break;
	default:
		break;
	}
}
