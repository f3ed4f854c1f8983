// SPDX-License-Identifier: GPL-2.0
#include "ini.h"
#include "contents.h"
#include "util/debug.h"
#include <linux/ctype.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <stdarg.h>
#include <string.h>

/* Real ones have a few kilobytes. */
#define MAX_SIZE SZ_4M
#define UTF8_BOM "\xef\xbb\xbf"

int ini__refuse(const struct ini *ini, const struct ini_entry *entry, const char *format, ...)
{
	char message[1024];
	va_list args;

	va_start(args, format);
	vscnprintf(message, sizeof(message), format, args);
	va_end(args);
	pr_err("%s:%u: %s\n", ini->path, entry->line, message);
	return -EINVAL;
}

static void cut_comment(char *line)
{
	bool is_quoted = false;

	for (char *c = line; *c; c++) {
		is_quoted ^= *c == '"';
		if (!is_quoted && (*c == ';' || *c == '#')) {
			*c = '\0';
			return;
		}
	}
}

/* Trim @text of spaces, and then of a pair of @open and @close. */
static char *unwrap(char *text, char open, char close)
{
	size_t length;

	text = strim(text);
	length = strlen(text);
	if (length < 2 || text[0] != open || text[length - 1] != close)
		return text;
	text[length - 1] = '\0';
	return strim(text + 1);
}

/* @entry has the section so far, and the line's number. */
static int add_line(struct ini *ini, char *line, struct ini_entry *entry)
{
	char *equals;

	cut_comment(line);
	line = strim(line);
	if (!*line)
		return 0;

	if (*line == '[') {
		entry->section = unwrap(line, '[', ']');
		entry->section_number++;
		return entry->section == line ?
			       ini__refuse(ini, entry, "A section's name lacks its ].") :
			       0;
	}

	equals = strchr(line, '=');
	if (!equals || equals == line || !entry->section)
		return ini__refuse(ini, entry,
				   "This is neither a [section], nor a key=value in one.");
	*equals = '\0';
	entry->key = strim(line);
	entry->value = unwrap(equals + 1, '"', '"');
	return cs_array__add(&ini->entries, *entry);
}

static int read_text(struct ini *ini)
{
	struct contents contents = {};
	int err = contents__append(&contents, ini->path, MAX_SIZE);

	ini->text = (char *)contents.data;
	if (err)
		return err;
	if (strlen(ini->text) != contents.size) {
		pr_err("%s is not plain text. If it is UTF-16, save it as UTF-8.\n", ini->path);
		return -EINVAL;
	}
	return 0;
}

int ini__read(struct ini *ini, const char *path)
{
	struct ini_entry entry = {};
	char *line;
	int err;

	*ini = (struct ini){ .path = strdup(path) };
	err = ini->path ? read_text(ini) : -ENOMEM;
	if (err)
		return err;

	line = ini->text + (strstarts(ini->text, UTF8_BOM) ? strlen(UTF8_BOM) : 0);
	while (!err && *line) {
		char *end = line + strcspn(line, "\r\n");
		char *next = end + (strstarts(end, "\r\n") ? 2 : !!*end);

		*end = '\0';
		entry.line++;
		err = add_line(ini, line, &entry);
		line = next;
	}
	return err;
}

void ini__exit(struct ini *ini)
{
	free(ini->entries.items);
	free(ini->text);
	free(ini->path);
}

/* As ini__same(), but @a ends at @stop too. */
static bool same_until(const char *a, const char *b, char stop)
{
	for (;; a++, b++) {
		a = skip_spaces(a);
		b = skip_spaces(b);
		if (!*b || tolower(*a) != tolower(*b))
			return !*b && (!*a || *a == stop);
	}
}

bool ini__same(const char *a, const char *b)
{
	return same_until(a, b, '\0');
}

const struct ini_entry *ini__find(const struct ini *ini, const char *section, const char *key)
{
	const struct ini_entry *found = NULL;

	cs_array__for_each(entry, &ini->entries) {
		if (ini__same(entry->section, section) && same_until(entry->key, key, '('))
			found = entry;
	}
	return found;
}

const struct ini_entry *ini__need(const struct ini *ini, const char *section, const char *key)
{
	const struct ini_entry *entry = ini__find(ini, section, key);

	if (!entry)
		pr_err("%s has no %s in [%s].\n", ini->path, key, section);
	return entry;
}

int ini__number(const struct ini *ini, const struct ini_entry *entry, u64 *number)
{
	const char *text = entry->value;
	char *end;

	errno = 0;
	*number = strtoull(text, &end, strncasecmp(text, "0x", 2) ? 10 : 16);
	if (!isdigit(*text) || errno || *end)
		return ini__refuse(ini, entry,
				   "%s is not a number of 64 bits, in decimal or after 0x.", text);
	return 0;
}

char *ini__next_item(char **list)
{
	char *item;

	do {
		item = strsep(list, ",");
	} while (item && !*strim(item));
	return item ? unwrap(item, '"', '"') : NULL;
}
