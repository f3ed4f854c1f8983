/* SPDX-License-Identifier: GPL-2.0 */
/* How often each range of code ran and each branch was taken, exactly, by binary. */
#ifndef __CORESIGHT_COUNTS_H
#define __CORESIGHT_COUNTS_H

#include "binary.h"

struct input;

/* Decode the recording at @path into @binaries, which gets none in which nothing ran. */
int counts__gather(const struct input *input, const char *path, bool with_blocks,
		   struct binaries *binaries);

#endif /* __CORESIGHT_COUNTS_H */
