// SPDX-License-Identifier: GPL-2.0
/* The guest's first process: it runs one command for scripts/board, and powers off. */
#include "channel.h"
#include "command.h"
#include "system.h"
#include "util.h"
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/reboot.h>
#include <unistd.h>

/* Four of the host's seconds, which is less than the shortest watchdog. */
#define HEARTBEAT_US 250000

static void *heartbeat(void *unused)
{
	for (;;) {
		usleep(HEARTBEAT_US);
		channel__send(MSG_ALIVE, NULL, 0);
	}
	return unused;
}

/* Returns a list that ends in NULL and points into the message. */
static char **split_strings(const struct message *message)
{
	char **strings = calloc((size_t)message->size + 1, sizeof(*strings)), **next = strings;
	char *text = message->data;

	if (!strings)
		die("hold the command");
	for (size_t at = 0; at < message->size; at += strlen(text + at) + 1)
		*next++ = text + at;
	return strings;
}

static void run(const struct message *message)
{
	char **strings = split_strings(message);
	char *directory = strings[0], *term = directory ? strings[1] : NULL;

	if (!term || !strings[2]) {
		errno = EPROTO;
		die("find the command");
	}

	/* The kernel passes PATH on from its command line. */
	setenv("HOME", "/root", 1);
	setenv("LANG", "C.UTF-8", 1);
	setenv("PWD", directory, 1);
	setenv("TERM", *term ? term : "dumb", 1);
	system__enter_share(directory);
	command__start(strings + 2, *term);
	free(strings);
}

int main(void)
{
	system__mount_kernel_files();
	system__start();
	channel__open();
	start_thread(heartbeat, NULL);
	channel__send(MSG_READY, NULL, 0);

	for (;;) {
		struct message message = channel__receive();

		if (message.type == MSG_RUN)
			run(&message);
		else if (message.type == MSG_POWER_OFF)
			reboot(RB_POWER_OFF);
		else
			command__handle(&message);
		free(message.data);
	}
}
