// SPDX-License-Identifier: GPL-2.0
#include "util.h"
#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/reboot.h>
#include <termios.h>
#include <unistd.h>

void die(const char *format, ...)
{
	const char *reason = strerror(errno);
	va_list args;

	va_start(args, format);
	fputs("init: cannot ", stderr);
	vfprintf(stderr, format, args);
	fprintf(stderr, ": %s\n", reason);
	va_end(args);

	tcdrain(STDERR_FILENO);
	reboot(RB_POWER_OFF);
	_exit(1);
}

bool read_all(int fd, void *buf, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t got = TEMP_FAILURE_RETRY(read(fd, (char *)buf + done, size - done));

		if (got <= 0)
			return false;
		done += got;
	}
	return true;
}

bool write_all(int fd, const void *buf, size_t size)
{
	for (size_t done = 0; done < size;) {
		ssize_t put = TEMP_FAILURE_RETRY(write(fd, (const char *)buf + done, size - done));

		if (put <= 0)
			return false;
		done += put;
	}
	return true;
}

void start_thread(void *(*function)(void *), void *arg)
{
	pthread_t thread;

	errno = pthread_create(&thread, NULL, function, arg);
	if (errno)
		die("start a thread");
	pthread_detach(thread);
}
