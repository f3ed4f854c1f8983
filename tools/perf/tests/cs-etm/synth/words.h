/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A line of a scenario, as words to be taken one by one. The first mistake is printed and empties
 * the line, and what is taken from then on is "" or 0, so only the end needs a check.
 */
#ifndef __CS_ETM_SYNTH_WORDS_H
#define __CS_ETM_SYNTH_WORDS_H

#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>

struct words {
	/* The next word. It may be set back to read words again. */
	int next;
	bool failed;
	/* Private. */
	const char *line;
	char **list;
	int count;
};

/* @line must outlive @words. A word that starts with # begins a comment. */
void words__init(struct words *words, const char *line);

/* Free the words, of which none may be left. Returns 0, or -1 if there was a mistake. */
int words__finish(struct words *words);

void words__fail(struct words *words, const char *format, ...) __printf(2, 3);

static inline bool words__left(const struct words *words)
{
	return words->next < words->count;
}

const char *words__take(struct words *words);

/* Take a number as C writes it. */
u64 words__number(struct words *words);

/* All of @text as a number in @base. */
u64 words__parse(struct words *words, const char *text, int base);

/* These three take a word from anywhere in what is left: @name, or @name=value. */
bool words__flag(struct words *words, const char *name);
const char *words__text_option(struct words *words, const char *name, const char *absent);
u64 words__option(struct words *words, const char *name, u64 absent);

#endif /* __CS_ETM_SYNTH_WORDS_H */
