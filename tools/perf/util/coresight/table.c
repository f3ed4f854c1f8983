// SPDX-License-Identifier: GPL-2.0
#include "table.h"
#include "outfile.h"
#include "util/time-utils.h"
#include <inttypes.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

/* The length of the UTF-8 sequence that @text begins with, whose first byte is not ASCII; or 0. */
static size_t sequence_length(const u8 *text)
{
	static const u32 lowest[] = { [2] = 0x80, [3] = 0x800, [4] = 0x10000 };
	size_t length = *text >= 0xf0 ? 4 : *text >= 0xe0 ? 3 : 2;
	u32 code = *text & 0x7f >> length;

	for (size_t i = 1; i < length; i++) {
		if (text[i] >> 6 != 2)
			return 0;
		code = code << 6 | (text[i] & 0x3f);
	}
	if (*text < 0xc0 || *text > 0xf4 || code < lowest[length] || code > 0x10ffff)
		return 0;
	return code >> 11 == 0xd800 >> 11 ? 0 : length;
}

static void put_json_string(FILE *fp, const char *text)
{
	fputc('"', fp);
	for (const u8 *c = (const u8 *)text; *c;) {
		size_t length = *c < 0x80 ? 1 : sequence_length(c);

		if (!length || *c < ' ' || *c == '"' || *c == '\\')
			fprintf(fp, "\\u%04x", length ? *c : 0xfffd);
		else
			fwrite(c, 1, length, fp);
		c += length ?: 1;
	}
	fputc('"', fp);
}

static void put_aligned(FILE *fp, const struct column *column, const char *text)
{
	int padding = max(abs(column->width) - (int)strlen(text), 0);
	const struct column *next = column + 1;

	if (!column->width)
		return;
	while (next->key && !next->width)
		next++;

	fprintf(fp, "  %*s", column->width > 0 ? padding : 0, "");
	outfile__put_name(fp, text, "");
	fprintf(fp, "%*s", column->width < 0 && next->key ? padding : 0, "");
}

static void put_heading(const struct tables *tables)
{
	fprintf(tables->fp, "%s%s:\n", tables->nr_tables ? "\n" : "", tables->key);
	for (const struct column *column = tables->columns; column->key; column++) {
		char title[32];

		scnprintf(title, sizeof(title), "%s", column->key);
		for (char *c = title; (c = strchr(c, '_'));)
			*c = ' ';
		put_aligned(tables->fp, column, title);
	}
	fputc('\n', tables->fp);
}

void tables__begin(struct tables *tables, const char *key, const struct column *columns)
{
	if (tables->json)
		fprintf(tables->fp, "%s\n  \"%s\": [", tables->key ? "\n  ]," : "{", key);
	tables->nr_tables += !!tables->nr_rows;
	tables->nr_rows = 0;
	tables->key = key;
	tables->columns = tables->next = columns;
}

void tables__finish(struct tables *tables)
{
	if (tables->json)
		fputs("\n  ]\n}\n", tables->fp);
}

static void put_cell(struct tables *tables, const char *text, bool is_string)
{
	const struct column *column = tables->next++;
	bool is_first = column == tables->columns;
	FILE *fp = tables->fp;

	if (tables->json) {
		fprintf(fp, "%s%s\"%s\": ", !is_first || tables->nr_rows ? "," : "",
			is_first ? "\n    { " : " ", column->key);
		if (text && is_string)
			put_json_string(fp, text);
		else
			fputs(text ?: "null", fp);
	} else {
		if (is_first && !tables->nr_rows)
			put_heading(tables);
		put_aligned(fp, column, text ?: "-");
	}

	if (!tables->next->key) {
		fputs(tables->json ? " }" : "\n", fp);
		tables->next = tables->columns;
		tables->nr_rows++;
	}
}

void tables__text(struct tables *tables, const char *text)
{
	put_cell(tables, text, /*is_string=*/true);
}

void tables__number(struct tables *tables, s64 number)
{
	char text[32];

	scnprintf(text, sizeof(text), "%" PRId64, number);
	put_cell(tables, text, /*is_string=*/false);
}

void tables__time(struct tables *tables, u64 time)
{
	char text[32];

	timestamp__scnprintf_nsec(time, text, sizeof(text));
	put_cell(tables, time ? text : NULL, /*is_string=*/false);
}
