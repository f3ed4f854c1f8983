/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The names of slices. A label lasts as long as its set. Each function gives NULL if out of memory.
 */
#ifndef __CORESIGHT_LABELS_H
#define __CORESIGHT_LABELS_H

#include <linux/types.h>
#include <stdbool.h>

struct cs_edge;
struct cs_runner;
struct hashmap;

struct label {
	char *name;
	/*
	 * Equal for two places in one function. Code without symbols is one as far as its file
	 * goes.
	 */
	const void *function;
	/* --dsos leaves it out. */
	bool is_hidden;
	/* For a writer; 0 at first. */
	u64 note;
};

struct labels {
	struct hashmap *by_symbol, *by_name;
};

int labels__init(struct labels *labels);
void labels__exit(struct labels *labels);

/* The function at @addr. Without a symbol it is the file and the offset, so it names that place. */
struct label *labels__for_code(struct labels *labels, const struct cs_runner *runner, u64 addr);

struct label *labels__for_exception(struct labels *labels, const struct cs_edge *exception);
struct label *labels__for_text(struct labels *labels, const char *text);

#endif /* __CORESIGHT_LABELS_H */
