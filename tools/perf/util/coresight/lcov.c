// SPDX-License-Identifier: GPL-2.0
/* A tracefile, as geninfo(1) describes it. */
#include "lines.h"
#include "outfile.h"
#include <inttypes.h>

struct totals {
	size_t found, hit;
};

static void count(struct totals *totals, u64 times)
{
	totals->found++;
	totals->hit += !!times;
}

static void put_function(const struct mark *mark, struct totals *totals, FILE *fp)
{
	fprintf(fp, "FN:%u,", mark->line);
	outfile__put_name(fp, mark->name, ",");
	fprintf(fp, "\nFNDA:%" PRIu64 ",", mark->count);
	outfile__put_name(fp, mark->name, ",");
	fputc('\n', fp);
	count(totals, mark->count);
}

/* An instruction is a block, whose first branch is the way on and whose second is the jump. */
static void put_branch(const struct mark *mark, struct totals *totals, FILE *fp)
{
	u64 ways[] = { mark->count - mark->taken, mark->taken };

	for (int way = 0; way < 2; way++) {
		fprintf(fp, "BRDA:%u,%u,%d,", mark->line, mark->ordinal, way);
		if (mark->count)
			fprintf(fp, "%" PRIu64 "\n", ways[way]);
		else
			fputs("-\n", fp);
		count(totals, ways[way]);
	}
}

static void put_line(const struct mark *mark, struct totals *totals, FILE *fp)
{
	fprintf(fp, "DA:%u,%" PRIu64 "\n", mark->line, mark->count);
	count(totals, mark->count);
}

void lcov__write(const struct marks *marks, FILE *fp)
{
	static const struct {
		void (*put)(const struct mark *mark, struct totals *totals, FILE *fp);
		const char *found, *hit;
	} kinds[] = {
		[MARK_FUNCTION] = { put_function, "FNF", "FNH" },
		[MARK_BRANCH] = { put_branch, "BRF", "BRH" },
		[MARK_LINE] = { put_line, "LF", "LH" },
	};
	const struct mark *mark = marks->list.items, *end = mark + marks->list.nr;

	while (mark < end) {
		const char *file = mark->file;

		fputs("TN:\nSF:", fp);
		outfile__put_name(fp, file, "");
		fputc('\n', fp);
		for (int kind = MARK_FUNCTION; kind <= MARK_LINE; kind++) {
			struct totals totals = {};

			for (; mark < end && mark->file == file && mark->kind == kind; mark++)
				kinds[kind].put(mark, &totals, fp);
			fprintf(fp, "%s:%zu\n%s:%zu\n", kinds[kind].found, totals.found,
				kinds[kind].hit, totals.hit);
		}
		fputs("end_of_record\n", fp);
	}
}
