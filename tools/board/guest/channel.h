/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Messages to and from scripts/board, over a virtio serial port. Each is a type and a size, 32 bits
 * each and little-endian, and then that many bytes. scripts/launcher/channel.py is the other end.
 */
#ifndef BOARD_GUEST_CHANNEL_H
#define BOARD_GUEST_CHANNEL_H

#include <stddef.h>
#include <stdint.h>

/* The most that is sent of a stream at once. */
#define CHANNEL_CHUNK 32768

enum message_type {
	/* From the guest */
	MSG_READY, /* Asks for MSG_RUN */
	MSG_STDOUT,
	MSG_STDERR,
	MSG_ALIVE,
	MSG_TAKEN,  /* A number: the bytes of MSG_STDIN that have been passed on */
	MSG_EXITED, /* A number: the wait status */

	/* From the host */
	MSG_RUN,    /* Strings: the directory, TERM (empty for no terminal), the arguments */
	MSG_STDIN,  /* Only when all before it was taken. An empty one is the end */
	MSG_CLOSE,  /* A number: MSG_STDOUT or MSG_STDERR, which nobody reads any more */
	MSG_SIGNAL, /* A number */
	MSG_RESIZE, /* A struct winsize */
	MSG_POWER_OFF,
};

struct message {
	uint32_t type;
	uint32_t size;
	/* Followed by a zero byte. The receiver frees it. */
	void *data;
};

void channel__open(void);

/* Any thread may send, and only one may receive. Both block. */
void channel__send(enum message_type type, const void *data, uint32_t size);
void channel__send_number(enum message_type type, uint32_t number);
struct message channel__receive(void);

#endif
