// SPDX-License-Identifier: GPL-2.0
#include "words.h"
#include <errno.h>
#include <linux/string.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void words__init(struct words *words, const char *line)
{
	int total = 0;

	*words = (struct words){ .line = line, .list = argv_split(line, &total) };
	if (!words->list) {
		words__fail(words, "out of memory");
		return;
	}
	while (words->count < total && words->list[words->count][0] != '#')
		words->count++;
}

int words__finish(struct words *words)
{
	if (words__left(words))
		words__fail(words, "unexpected \"%s\"", words->list[words->next]);
	if (words->list)
		argv_free(words->list);
	return words->failed ? -1 : 0;
}

void words__fail(struct words *words, const char *format, ...)
{
	va_list args;

	if (words->failed)
		return;

	fputs("cs_etm_synth: ", stderr);
	va_start(args, format);
	vfprintf(stderr, format, args);
	va_end(args);
	fprintf(stderr, " in: %.*s\n", (int)strcspn(words->line, "\n"), words->line);
	words->failed = true;
	words->count = 0;
}

const char *words__take(struct words *words)
{
	if (words__left(words))
		return words->list[words->next++];

	words__fail(words, "a word is missing");
	return "";
}

u64 words__parse(struct words *words, const char *text, int base)
{
	char *end;
	u64 value;

	errno = 0;
	value = strtoull(text, &end, base);
	if (!errno && end != text && !*end)
		return value;

	words__fail(words, "\"%s\" is not a number", text);
	return 0;
}

u64 words__number(struct words *words)
{
	return words__parse(words, words__take(words), 0);
}

/* Take the word that is @name and then @separator. Returns what follows @name, or NULL. */
static const char *take_named(struct words *words, const char *name, char separator)
{
	size_t length = strlen(name);

	for (int i = words->next; i < words->count; i++) {
		char **first = &words->list[words->next];
		char *word = words->list[i];

		if (strncmp(word, name, length) != 0 || word[length] != separator)
			continue;

		memmove(first + 1, first, (i - words->next++) * sizeof(*first));
		*first = word;
		return word + length;
	}
	return NULL;
}

bool words__flag(struct words *words, const char *name)
{
	return take_named(words, name, '\0');
}

const char *words__text_option(struct words *words, const char *name, const char *absent)
{
	const char *rest = take_named(words, name, '=');

	return rest ? rest + 1 : absent;
}

u64 words__option(struct words *words, const char *name, u64 absent)
{
	const char *text = words__text_option(words, name, NULL);

	return text ? words__parse(words, text, 0) : absent;
}
