/* SPDX-License-Identifier: GPL-2.0 */
/* The bytes of files, in memory. filename__read_str() is only for ASCII. */
#ifndef __CORESIGHT_CONTENTS_H
#define __CORESIGHT_CONTENTS_H

#include <linux/types.h>
#include <stddef.h>

/* All zeros is an empty one. A NUL follows the data, which is for the user to free. */
struct contents {
	u8 *data;
	size_t size;
};

/* Refuses anything but a plain file of at most @limit bytes. */
int contents__append(struct contents *contents, const char *path, size_t limit);

#endif /* __CORESIGHT_CONTENTS_H */
