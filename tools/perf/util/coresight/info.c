// SPDX-License-Identifier: GPL-2.0
/* perf coresight info. */
#include "census.h"
#include "commands.h"
#include "input.h"
#include "outfile.h"
#include "table.h"
#include "perf.h"
#include "util/build-id.h"
#include "util/cs-etm.h"
#include "util/cs-etm/stream.h"
#include "util/dso.h"
#include <linux/bitmap.h>

#define AMOUNT_COLUMNS { "instructions", 14 }, { "first", 17 }, { "last", 17 }

struct info {
	struct census census;
	struct tables tables;
};

struct image_row {
	struct amount amount;
	const struct cs_dso_image *image;
};

static void put_amount(struct tables *tables, const struct amount *amount)
{
	tables__number(tables, amount->insns);
	tables__time(tables, amount->first);
	tables__time(tables, amount->last);
}

static void put_summary(struct info *info, const struct cs_stage *stage)
{
	static const struct column columns[] = {
		{ "verdict", -10 }, { "gaps", 6 },   { "bytes", 12 },
		AMOUNT_COLUMNS,	    { "clock", -1 }, {},
	};
	static const char *const clocks[] = {
		[CS_TIMING_NONE] = "none",
		[CS_TIMING_RELATIVE] = "not the kernel's",
		[CS_TIMING_ABSOLUTE] = "the kernel's",
	};
	struct amount sum = {};
	u64 bytes = 0, gaps = 0;

	for (size_t i = 0; i < stage->metadata->nr_units; i++) {
		amount__add(&sum, &info->census.units[i].amount);
		bytes += info->census.units[i].drained_bytes;
	}
	for (int i = 0; i < CS_NR_ERROR_CAUSES; i++)
		gaps += stage->errors.counts[i];

	tables__begin(&info->tables, "summary", columns);
	tables__text(&info->tables, gaps ? "incomplete" : sum.insns ? "complete" : "empty");
	tables__number(&info->tables, gaps);
	tables__number(&info->tables, bytes);
	put_amount(&info->tables, &sum);
	tables__text(&info->tables, clocks[stage->timing]);
}

#define ETMCR_BRANCH_BROADCAST BIT(8)

static void put_options(struct tables *tables, const struct cs_config *config)
{
	/* By their names in perf record. */
	static const struct {
		const char *name;
		u32 configr, etmcr;
	} options[] = {
		{ "timestamp", TRCCONFIGR_TS, ETMCR_TIMESTAMP_EN },
		{ "contextid", TRCCONFIGR_CID | TRCCONFIGR_VMID, ETMCR_CTXTID },
		{ "cycacc", TRCCONFIGR_CCI, ETMCR_CYC_ACC },
		{ "retstack", TRCCONFIGR_RS, ETMCR_RETURN_STACK },
		{ "branch_broadcast", TRCCONFIGR_BB, ETMCR_BRANCH_BROADCAST },
	};
	char text[64];
	int length = 0;

	for (size_t i = 0; i < ARRAY_SIZE(options); i++) {
		if ((config->configr & options[i].configr) || (config->etmcr & options[i].etmcr))
			length += scnprintf(text + length, sizeof(text) - length, "%s%s",
					    length ? "," : "", options[i].name);
	}
	tables__text(tables, length ? text : NULL);
}

static void put_protocol(struct tables *tables, const struct cs_config *config)
{
	char text[16];

	if (config->protocol == CS_PROTOCOL_ETE)
		scnprintf(text, sizeof(text), "ETE 1.%u", config->devarch >> 16 & 0xf);
	else if (config->protocol == CS_PROTOCOL_ETMV4)
		scnprintf(text, sizeof(text), "ETM 4.%u", config->idr1 >> 4 & 0xf);
	else
		scnprintf(text, sizeof(text),
			  config->protocol == CS_PROTOCOL_PTM ? "PTM 1.%u" : "ETM 3.%u",
			  config->etmidr >> 4 & 0xf);
	tables__text(tables, text);
}

/* The hash of its name that is in /sys/bus/event_source/devices/cs_etm/sinks/. */
static void put_sink(struct tables *tables, const struct cs_unit *unit)
{
	char text[16];

	scnprintf(text, sizeof(text), "%#x", unit->sink);
	tables__text(tables, unit->has_sink ? text : NULL);
}

static void put_units(struct info *info, const struct cs_stage *stage)
{
	static const struct column columns[] = {
		{ "cpu", 4 },	 { "protocol", -8 }, { "trace_id", 8 }, { "sink", 10 },
		{ "bytes", 12 }, AMOUNT_COLUMNS,     { "options", -1 }, {},
	};
	struct tables *tables = &info->tables;

	tables__begin(tables, "cpus", columns);
	for (size_t i = 0; i < stage->metadata->nr_units; i++) {
		const struct cs_unit *unit = &stage->metadata->units[i];

		if (!cs_flow__shows_cpu(stage->opts, unit->cpu))
			continue;
		tables__number(tables, unit->cpu);
		put_protocol(tables, &unit->config);
		tables__number(tables, unit->trace_id);
		put_sink(tables, unit);
		tables__number(tables, info->census.units[i].bytes);
		put_amount(tables, &info->census.units[i].amount);
		put_options(tables, &unit->config);
	}
}

static void put_sinks(struct info *info, const struct cs_metadata *metadata)
{
	static const struct column columns[] = {
		{ "sink", 10 }, { "format", -6 }, { "fragments", 9 }, { "bytes", 12 }, {},
	};
	struct census_unit *units = info->census.units;

	tables__begin(&info->tables, "sinks", columns);
	for (size_t i = 0; i < metadata->nr_units; i++) {
		struct census_unit sum = units[i];

		for (size_t j = i + 1; sum.nr_drains && j < metadata->nr_units; j++) {
			if (metadata->units[j].sink != metadata->units[i].sink)
				continue;
			sum.drained_bytes += units[j].drained_bytes;
			sum.nr_drains += units[j].nr_drains;
			units[j].nr_drains = units[j].drained_bytes = 0;
		}
		if (!sum.nr_drains)
			continue;
		put_sink(&info->tables, &metadata->units[i]);
		tables__text(&info->tables, sum.is_raw ? "raw" : "frames");
		tables__number(&info->tables, sum.nr_drains);
		tables__number(&info->tables, sum.drained_bytes);
	}
}

/* The busiest first. */
static int compare_amounts(const void *left, const void *right)
{
	const struct amount *a = left, *b = right;

	return (a->insns < b->insns) - (a->insns > b->insns);
}

static int compare_threads(const void *left, const void *right)
{
	const struct census_thread *const *a = left, *const *b = right;

	return compare_amounts(&(*a)->amount, &(*b)->amount) ?: (*a)->tid - (*b)->tid;
}

static void put_threads(struct info *info)
{
	static const struct column columns[] = {
		{ "machine_pid", 0 }, { "pid", 8 },   { "tid", 8 },
		AMOUNT_COLUMNS,	      { "comm", -1 }, {},
	};
	struct census *census = &info->census;

	if (census->threads.nr)
		qsort(census->threads.items, census->threads.nr, sizeof(void *), compare_threads);

	tables__begin(&info->tables, "threads", columns);
	cs_array__for_each(thread, &census->threads) {
		if (!(*thread)->amount.insns)
			continue;
		tables__number(&info->tables, (*thread)->vm);
		tables__number(&info->tables, (*thread)->pid);
		tables__number(&info->tables, (*thread)->tid);
		put_amount(&info->tables, &(*thread)->amount);
		tables__text(&info->tables, (*thread)->comm);
	}
}

static void put_image_name(struct tables *tables, const struct cs_dso_image *image)
{
	char id[SBUILD_ID_SIZE];

	build_id__snprintf(dso__bid(image->dso), id, sizeof(id));
	tables__text(tables, dso__has_build_id(image->dso) ? id : NULL);
	tables__text(tables, cs_image__name(&image->image));
}

/* A row for each file, however it was mapped. Returns how many. */
static size_t gather_images(const struct census *census, const struct cs_images *images,
			    struct image_row *rows)
{
	size_t nr = 0;

	for (size_t i = 0; i < images->list.nr; i++) {
		const struct cs_dso_image *image = images->list.items[i];
		struct image_row *row = rows;

		if (!image->problem && !input__wants_dso(image->dso))
			continue;
		while (row < rows + nr && !RC_CHK_EQUAL(row->image->dso, image->dso))
			row++;
		nr += row == rows + nr;
		if (!row->image || image->problem)
			row->image = image;
		if (i < census->images.nr)
			amount__add(&row->amount, &census->images.items[i]);
	}
	qsort(rows, nr, sizeof(*rows), compare_amounts);
	return nr;
}

static void put_images(struct tables *tables, const struct image_row *rows, size_t nr)
{
	static const struct column columns[] = {
		AMOUNT_COLUMNS,
		{ "build_id", 0 },
		{ "file", -1 },
		{},
	};
	static const struct column problem_columns[] = {
		{ "build_id", 0 }, { "file", -30 }, { "problem", -26 }, { "advice", -1 }, {},
	};

	tables__begin(tables, "images", columns);
	for (const struct image_row *row = rows; row < rows + nr && row->amount.insns; row++) {
		put_amount(tables, &row->amount);
		put_image_name(tables, row->image);
	}

	tables__begin(tables, "problems", problem_columns);
	for (const struct image_row *row = rows; row < rows + nr; row++) {
		if (!row->image->problem)
			continue;
		put_image_name(tables, row->image);
		tables__text(tables, row->image->problem);
		tables__text(tables, cs_dso_image__advice(row->image));
	}
}

static void put_gaps(struct tables *tables, const struct cs_errors *errors)
{
	static const struct column columns[] = {
		{ "count", 8 },
		{ "cause", -40 },
		{ "advice", -1 },
		{},
	};

	tables__begin(tables, "gaps", columns);
	for (int i = 0; i < CS_NR_ERROR_CAUSES; i++) {
		if (!errors->counts[i])
			continue;
		tables__number(tables, errors->counts[i]);
		tables__text(tables, cs_error__text(i));
		tables__text(tables, cs_error__advice(i));
	}
}

static void end(struct cs_observer *observer, const struct cs_stage *stage)
{
	struct info *info = container_of(observer, struct info, census.observer);
	const struct cs_images *images = &stage->world.images;
	struct image_row *rows = calloc(images->list.nr + 1, sizeof(*rows));

	if (!rows) {
		observer->error = -ENOMEM;
		return;
	}

	put_summary(info, stage);
	put_units(info, stage);
	put_sinks(info, stage->metadata);
	put_threads(info);
	put_images(&info->tables, rows, gather_images(&info->census, images, rows));
	put_gaps(&info->tables, &stage->errors);
	tables__finish(&info->tables);
	free(rows);
}

int coresight__info(int argc, const char **argv)
{
	struct info info = {};
	const struct option options[] = {
		OPT_BOOLEAN(0, "json", &info.tables.json, "write JSON"),
		OPT_END(),
	};
	const struct syntax syntax = {
		.usage = "perf coresight info [--json] [<options>]",
		.default_input = "perf.data",
		.options = options,
	};
	struct outfile out = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv) ?:
			  outfile__open(&out, input.output ?: "-");

	census__init(&info.census);
	info.census.observer.end = end;
	info.tables.fp = out.fp;
	err = err ?: input__decode(&input, input.paths.items[0], &info.census.observer);
	census__exit(&info.census);
	input__exit(&input);
	return outfile__finish(&out, err);
}
