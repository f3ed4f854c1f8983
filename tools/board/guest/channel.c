// SPDX-License-Identifier: GPL-2.0
#include "channel.h"
#include "util.h"
#include <fcntl.h>
#include <glob.h>
#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#define PORT_WAIT_MS 10000

static int port = -1;
static pthread_mutex_t send_lock = PTHREAD_MUTEX_INITIALIZER;

void channel__open(void)
{
	/* The driver adds the port when the host announces it, some time after the probe. */
	for (int waited = 0; port < 0 && waited < PORT_WAIT_MS; waited += 10) {
		glob_t found;

		if (!glob("/dev/vport*p1", 0, NULL, &found))
			port = open(found.gl_pathv[0], O_RDWR | O_CLOEXEC);
		globfree(&found);
		if (port < 0)
			usleep(10000);
	}
	if (port < 0)
		die("find the virtio serial port");
}

void channel__send(enum message_type type, const void *data, uint32_t size)
{
	const uint32_t header[] = { type, size };

	pthread_mutex_lock(&send_lock);
	if (!write_all(port, header, sizeof(header)) || !write_all(port, data, size))
		die("write to the host");
	pthread_mutex_unlock(&send_lock);
}

void channel__send_number(enum message_type type, uint32_t number)
{
	channel__send(type, &number, sizeof(number));
}

struct message channel__receive(void)
{
	uint32_t header[2];
	void *data;

	if (!read_all(port, header, sizeof(header)))
		die("read from the host");
	data = calloc(1, (size_t)header[1] + 1);
	if (!data || !read_all(port, data, header[1]))
		die("read from the host");
	return (struct message){ .type = header[0], .size = header[1], .data = data };
}
