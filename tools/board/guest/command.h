/* SPDX-License-Identifier: GPL-2.0 */
/* The user's command, with its streams and its exit status relayed to the host. */
#ifndef BOARD_GUEST_COMMAND_H
#define BOARD_GUEST_COMMAND_H

#include "channel.h"
#include <stdbool.h>

/* When it ends, all other processes are killed, files are written out, and MSG_EXITED is sent. */
void command__start(char *const argv[], bool terminal);

/* Acts on MSG_STDIN, MSG_CLOSE, MSG_SIGNAL or MSG_RESIZE, without blocking. */
void command__handle(const struct message *message);

#endif
