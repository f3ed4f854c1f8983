/* SPDX-License-Identifier: GPL-2.0 */
/* What a distribution's boot scripts would do. A failure ends in die(). */
#ifndef BOARD_GUEST_SYSTEM_H
#define BOARD_GUEST_SYSTEM_H

/* Enough for channel__open(). */
void system__mount_kernel_files(void);

/* Loads the drivers, and mounts the programs. */
void system__start(void);

/* Mounts the host's current directory at this absolute path, and goes there. */
void system__enter_share(char *path);

#endif
