/* SPDX-License-Identifier: GPL-2.0 */
/*
 * An .ini file as people type it. Line ends, the case of names, spaces, quotes around a value, and
 * comments change nothing. A comment begins with a ';' or a '#' that is not within quotes.
 */
#ifndef __CORESIGHT_INI_H
#define __CORESIGHT_INI_H

#include "util/cs-etm/array.h"
#include <linux/compiler.h>
#include <linux/types.h>

struct ini_entry {
	const char *section, *key, *value;
	unsigned int line;
	/* Sections are numbered in the order of their headings, as two may have one name. */
	unsigned int section_number;
};

struct ini {
	char *path;

	CS_ARRAY(struct ini_entry) entries;
	/* Private. */
	char *text;
};

/* Whether this succeeds or not, call ini__exit(). */
int ini__read(struct ini *ini, const char *path);
void ini__exit(struct ini *ini);

/*
 * The last entry with these names, or NULL. What a key has in parentheses is not part of its name.
 */
const struct ini_entry *ini__find(const struct ini *ini, const char *section, const char *key);

/* The same, with a message if there is none. */
const struct ini_entry *ini__need(const struct ini *ini, const char *section, const char *key);

/* Decimal, or hexadecimal after 0x. */
int ini__number(const struct ini *ini, const struct ini_entry *entry, u64 *number);

/* Say what is wrong with @entry, and return -EINVAL. */
int ini__refuse(const struct ini *ini, const struct ini_entry *entry, const char *format, ...)
	__printf(3, 4);

/* Cut the next item off a @list with commas, and trim it. NULL at its end. */
char *ini__next_item(char **list);

/* Are they equal but for case and spaces? */
bool ini__same(const char *a, const char *b);

#endif /* __CORESIGHT_INI_H */
