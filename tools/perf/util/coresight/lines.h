/* SPDX-License-Identifier: GPL-2.0 */
/* Counts of source lines, functions and branches, from binaries' counts and their DWARF. */
#ifndef __CORESIGHT_LINES_H
#define __CORESIGHT_LINES_H

#include "binary.h"
#include <stdio.h>

struct strlist;

/* In the order in which lcov has them. */
enum mark_kind {
	MARK_FUNCTION,
	MARK_BRANCH,
	MARK_LINE,
};

/* Something in the source that can run. Equal strings are equal pointers. */
struct mark {
	const char *file;
	/* For a function. */
	const char *name;
	u32 line;
	/* For a branch: which of its line's conditional branches it is. */
	u16 ordinal;
	u8 kind; /* enum mark_kind */
	u64 count;
	/* For a branch: how many of @count times. */
	u64 taken;
};

/* All zeros is an empty one. */
struct marks {
	/* Once sorted: by file, kind, line and the rest, with no two the same. */
	CS_ARRAY(struct mark) list;
	struct strlist *strings;
};

/* Add all that @binary's DWARF has, whether it ran or not, and sort. -ENODATA if it has none. */
int marks__add_binary(struct marks *marks, const struct binary *binary);
void marks__exit(struct marks *marks);

/* The caller looks for errors in @fp. */
void lcov__write(const struct marks *marks, FILE *fp);

#endif /* __CORESIGHT_LINES_H */
