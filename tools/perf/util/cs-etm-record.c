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
#include "record.h"
#include "sample.h"
#include "symbol.h"
#include "synthetic-events.h"
#include "thread.h"
#include "vdso.h"
#include <fcntl.h>
#include <internal/lib.h>
#include <linux/coresight-pmu.h>
#include <linux/kernel.h>
#include <string.h>
#include <unistd.h>

static bool tracing;

bool cs_etm_record__is_trace(const struct evsel *evsel)
{
	return evsel->pmu && !strcmp(evsel->pmu->name, CORESIGHT_ETM_PMU_NAME);
}

/* Its mode does not tell: opening it also takes CAP_SYS_RAWIO, and no lockdown. */
bool cs_etm_record__can_read_kcore(void)
{
	int fd = open("/proc/kcore", O_RDONLY);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static void advise_kcore(const struct perf_data *data)
{
	pr_warning(
		"Kernel trace will not decode without --kcore, as the kernel patches its code.\n");
	if (!cs_etm_record__can_read_kcore())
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
		if (!cs_etm_record__is_trace(evsel))
			continue;
		tracing = true;
		/* A snapshot is meant to overwrite. */
		if (!opts->auxtrace_snapshot_mode)
			cs_etm_record__count_losses((u64)opts->auxtrace_mmap_pages * page_size);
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

	if (!tracing)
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
