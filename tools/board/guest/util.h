/* SPDX-License-Identifier: GPL-2.0 */
#ifndef BOARD_GUEST_UTIL_H
#define BOARD_GUEST_UTIL_H

#include <stdbool.h>
#include <stddef.h>

/* Says on the console what could not be done, with errno, and powers off. */
__attribute__((noreturn, format(printf, 1, 2))) void die(const char *format, ...);

/* These return false on an error, or at the end of the file. */
bool read_all(int fd, void *buf, size_t size);
bool write_all(int fd, const void *buf, size_t size);

void start_thread(void *(*function)(void *), void *arg);

#endif
