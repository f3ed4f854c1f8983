/* SPDX-License-Identifier: GPL-2.0 */
/* Tables that are written either for people, or as the members of one JSON object. */
#ifndef __CORESIGHT_TABLE_H
#define __CORESIGHT_TABLE_H

#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct column {
	/* In JSON, and with spaces for its underscores in text. NULL ends a list of columns. */
	const char *key;
	/* Negative to align it left. With 0 it is only in JSON. */
	int width;
};

struct tables {
	FILE *fp;
	bool json;
	/* Private. */
	const struct column *columns, *next;
	const char *key;
	size_t nr_tables, nr_rows;
};

/* Begin a table, which ends the one before. In text, one without rows is left out. */
void tables__begin(struct tables *tables, const char *key, const struct column *columns);
void tables__finish(struct tables *tables);

/* Fill in the next cell. A row ends with its last. A NULL @text or a @time of 0 is no value. */
void tables__text(struct tables *tables, const char *text);
void tables__number(struct tables *tables, s64 number);
void tables__time(struct tables *tables, u64 time);

#endif /* __CORESIGHT_TABLE_H */
