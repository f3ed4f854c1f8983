// SPDX-License-Identifier: GPL-2.0
#include "cs-etm-record.h"
#include "build-id.h"
#include "data.h"
#include "debug.h"
#include "dso.h"
#include "event.h"
#include "evlist.h"
#include "evsel.h"
#include "machine.h"
#include "pmu.h"
#include "pmus.h"
#include "record.h"
#include "sample.h"
#include "symbol.h"
#include "synthetic-events.h"
#include "thread.h"
#include "vdso.h"
#include <fcntl.h>
#include <internal/lib.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/coresight-pmu.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/string.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

/* What the AUX records tell. No driver counts the bytes that it drops. */
struct losses {
	u64 kept;
	/* The most that went through one AUX area. */
	u64 busiest;
	/* Times that an ETR, ETF or ETB overwrote old trace, and the most that it then kept. */
	u64 overwrites, most_kept;
	/* Times that a TRBE stopped for lack of room, and paused at a limit within the area. */
	u64 stops, pauses;
};

static struct {
	bool tracing, counting;
	u64 area_size;
	struct losses losses;
	/* The start of the record being scanned, and how much of the whole has gone by. */
	struct perf_record_aux record;
	size_t seen;
} recording;

static bool is_trace(const struct evsel *evsel)
{
	return evsel->pmu && !strcmp(evsel->pmu->name, CORESIGHT_ETM_PMU_NAME);
}

/* Its mode does not tell: opening it also takes CAP_SYS_RAWIO, and no lockdown. */
static bool kcore_is_readable(void)
{
	int fd = open("/proc/kcore", O_RDONLY);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static void print_word(const char *word)
{
	static const char plain[] =
		"abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=.,:/@%";

	if (*word && !word[strspn(word, plain)]) {
		pr_warning(" %s", word);
		return;
	}
	pr_warning(" '");
	for (; *word; word++) {
		if (*word == '\'')
			pr_warning("'\\''");
		else
			pr_warning("%c", *word);
	}
	pr_warning("'");
}

static void print_option(const char *option, const char *value)
{
	if (value) {
		print_word(option);
		print_word(value);
	}
}

static bool is_sampled(struct evsel *evsel)
{
	return !evsel__is_dummy_event(evsel) && !is_trace(evsel);
}

/* Did every event fail, with a branch stack that its PMU cannot give? */
static bool lacks_branch_stacks(struct evlist *evlist)
{
	struct evsel *evsel;
	bool lacks = false;

	evlist__for_each_entry(evlist, evsel) {
		if (!is_sampled(evsel))
			continue;
		if (!evsel->skippable || !evsel__has_br_stack(evsel) ||
		    (evsel->pmu && perf_pmu__file_exists(evsel->pmu, "caps/branches")))
			return false;
		lacks = true;
	}
	return lacks;
}

static bool wants_kernel_branches(struct evlist *evlist, const struct record_opts *opts)
{
	struct evsel *evsel;

	if (opts->branch_stack & PERF_SAMPLE_BRANCH_PLM_ALL)
		return opts->branch_stack & PERF_SAMPLE_BRANCH_KERNEL;
	evlist__for_each_entry(evlist, evsel) {
		if (is_sampled(evsel) && !evsel->core.attr.exclude_kernel)
			return true;
	}
	return false;
}

static void print_target(const struct target *target, const char **workload)
{
	if (target->system_wide)
		print_word("-a");
	if (target->per_thread)
		print_word("--per-thread");
	print_option("-C", target->cpu_list);
	print_option("-p", target->pid);
	if (!target->pid)
		print_option("-t", target->tid);
	if (*workload)
		print_word("--");
	while (*workload)
		print_word(*workload++);
}

void cs_etm_record__open_failed(struct evlist *evlist, const struct record_opts *opts,
				const struct perf_data *data, const char **workload)
{
	const char *path = data->path && strcmp(data->path, "perf.data") != 0 ? data->path : NULL;
	struct evsel *evsel;
	bool kernel;

	if (!lacks_branch_stacks(evlist) || !perf_pmus__find(CORESIGHT_ETM_PMU_NAME))
		return;

	kernel = wants_kernel_branches(evlist, opts) && !data->is_pipe && kcore_is_readable();
	pr_warning(
		"There is no BRBE for this event, but CoreSight trace can give it branch stacks:\n"
		"    perf record -e %s",
		kernel ? "cs_etm// --kcore" : "cs_etm//u");
	evlist__for_each_entry(evlist, evsel) {
		if (is_sampled(evsel))
			print_option("-e", evsel__name(evsel));
	}
	if (opts->user_interval != ULLONG_MAX)
		pr_warning(" -c %" PRIu64, opts->user_interval);
	else if (opts->user_freq != UINT_MAX)
		pr_warning(" -F %u", opts->user_freq);
	print_option("-o", path);
	print_target(&opts->target, workload);
	pr_warning("\n    perf report --itrace=L");
	print_option("-i", path);
	pr_warning("\n");
}

static void advise_kcore(const struct perf_data *data)
{
	pr_warning(
		"Kernel trace will not decode without --kcore, as the kernel patches its code.\n");
	if (!kcore_is_readable())
		pr_warning("That needs /proc/kcore, which cannot be read.");
	else if (data->is_pipe)
		pr_warning("Add --kcore, and write to a file instead of a pipe.");
	else
		pr_warning("Add --kcore.");
	pr_warning(" To trace only user space, use cs_etm//u.\n");
}

void cs_etm_record__start(struct evlist *evlist, const struct record_opts *opts,
			  const struct perf_data *data)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (!is_trace(evsel))
			continue;
		recording.tracing = true;
		/* A snapshot is meant to overwrite. */
		recording.counting = !opts->auxtrace_snapshot_mode;
		recording.area_size = (u64)opts->auxtrace_mmap_pages * page_size;
		if (!evsel->core.attr.exclude_kernel && !opts->kcore)
			advise_kcore(data);
	}
}

/*
 * The kernel gives no build ID for a mapping that has no file. The header's table could, but a pipe
 * and -z have none, and it would hide the mappings' own IDs from perf archive.
 */
int cs_etm_record__save_vdso(const struct perf_tool *tool, perf_event__handler_t process,
			     bool cache)
{
	struct perf_sample sample;
	struct build_id id = {};
	struct machine machine;
	struct thread *thread;
	struct dso *vdso;
	int err;

	if (!recording.tracing)
		return 0;

	/* A machine of its own, so that the session's has just the files that were mapped. */
	err = machine__init(&machine, "", HOST_KERNEL_ID);
	if (err)
		return err;
	thread = machine__idle_thread(&machine);
	vdso = thread ? machine__findnew_vdso(&machine, thread) : NULL;
	if (vdso && filename__read_build_id(dso__long_name(vdso), &id) > 0) {
		char text[SBUILD_ID_SIZE];

		build_id__snprintf(&id, text, sizeof(text));
		if (cache && build_id_cache__add_s(text, dso__long_name(vdso), /*nsi=*/NULL,
						   /*is_kallsyms=*/false, /*is_vdso=*/true))
			pr_debug("Couldn't add the vDSO to the build-id cache\n");

		perf_sample__init(&sample, /*all=*/true);
		err = perf_event__synthesize_build_id(tool, &sample, &machine, process,
						      PERF_RECORD_MISC_USER, &id, DSO__NAME_VDSO);
		perf_sample__exit(&sample);
	}
	dso__put(vdso);
	thread__put(thread);
	machine__exit(&machine);
	return err;
}

static void count_aux(struct losses *losses, const struct perf_record_aux *aux)
{
	bool truncated = aux->flags & PERF_AUX_FLAG_TRUNCATED;
	u64 end = aux->aux_offset + aux->aux_size;

	losses->kept += aux->aux_size;
	losses->busiest = max(losses->busiest, end);
	if (aux->flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW) {
		losses->stops += truncated;
		losses->pauses += !truncated && (aux->flags & PERF_AUX_FLAG_COLLISION);
	} else if (truncated && aux->aux_size) {
		/* With no bytes, it is a sink that could not be enabled. */
		losses->overwrites++;
		losses->most_kept = max_t(u64, losses->most_kept, aux->aux_size);
	}
}

void cs_etm_record__scan(const void *bytes, size_t size)
{
	struct perf_record_aux *record = &recording.record;

	while (recording.counting && size) {
		size_t seen = recording.seen, header = sizeof(record->header);
		size_t end = seen < header ? header : record->header.size;
		size_t step = min(size, end - seen);

		if (seen < sizeof(*record))
			memcpy((char *)record + seen, bytes, min(step, sizeof(*record) - seen));
		bytes += step;
		size -= step;
		recording.seen += step;
		if (recording.seen < header || recording.seen < record->header.size)
			continue;
		if (record->header.type == PERF_RECORD_AUX)
			count_aux(&recording.losses, record);
		recording.seen = 0;
	}
}

/* The smallest area that is larger than both the present one and @bytes, as -m takes it. */
static void print_area_above(u64 bytes)
{
	u64 size = 2 * recording.area_size;

	while (size <= bytes)
		size *= 2;
	if (size >= SZ_1M)
		pr_warning("-m ,%" PRIu64 "M", size / SZ_1M);
	else
		pr_warning("-m ,%" PRIu64 "K", size / SZ_1K);
}

static void report_loss(u64 times, const char *what)
{
	pr_warning("Trace was lost %" PRIu64 " time%s: %s.\n"
		   "%" PRIu64 " KiB were kept. The driver does not count what is lost.\n",
		   times, times == 1 ? "" : "s", what, recording.losses.kept / SZ_1K);
}

void cs_etm_record__finish(void)
{
	const struct losses *losses = &recording.losses;
	/* A TRBE's first limit is the wakeup mark, half-way through the area. */
	u64 unbroken = 2 * losses->busiest;

	if (losses->overwrites) {
		report_loss(losses->overwrites, "a full buffer overwrote its oldest trace");
		pr_warning("It takes at least ");
		print_area_above(0);
		pr_warning(" to hold it all. A filter makes less trace.\n");
		if (losses->most_kept < recording.area_size / 4)
			pr_warning(
				"If the sink is an ETF or ETB, -m cannot enlarge it: name an ETR.\n");
	} else if (losses->stops) {
		report_loss(losses->stops + losses->pauses,
			    "the buffer filled, and tracing stopped until perf had read it");
		pr_warning("It takes at least ");
		print_area_above(unbroken);
		pr_warning(" to hold it all. A filter makes less trace.\n");
	} else if (losses->pauses) {
		report_loss(losses->pauses, "a little each time that the TRBE reached its limit");
		print_area_above(unbroken);
		pr_warning(" would hold as much without a break.\n");
	}
}
