// SPDX-License-Identifier: GPL-2.0
/* A session of perf's, for an observer of its trace. */
#include "input.h"
#include "util/auxtrace.h"
#include "util/build-id.h"
#include "util/cs-etm/observer.h"
#include "util/cs-etm/stream.h"
#include "util/debug.h"
#include "util/header.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/time-utils.h"
#include "util/tool.h"
#include <linux/bitmap.h>
#include <linux/err.h>

struct reader {
	struct perf_tool tool;
	struct cs_observer *observer;
	bool needs_clock;
};

static int no_trace(const struct perf_session *session)
{
	pr_err("%s has no CoreSight trace. Record with -e cs_etm//u.\n", session->data->path);
	return -EINVAL;
}

static int process_info(const struct perf_tool *tool, struct perf_session *session,
			union perf_event *event)
{
	const struct reader *reader = container_of(tool, struct reader, tool);
	int err = perf_event__process_auxtrace_info(tool, session, event);

	if (err)
		return err;
	if (cs_etm__observe(session, reader->observer))
		return no_trace(session);

	if (reader->needs_clock && reader->observer->stage->timing != CS_TIMING_ABSOLUTE) {
		pr_err("--time needs a trace with timestamps of the kernel's clock.\n");
		reader->observer->error = -EINVAL;
	}
	return reader->observer->error;
}

static void init_tool(struct perf_tool *tool)
{
	perf_tool__init(tool, /*ordered_events=*/true);
	tool->ordering_requires_timestamps = true;
	tool->mmap = perf_event__process_mmap;
	tool->mmap2 = perf_event__process_mmap2;
	tool->comm = perf_event__process_comm;
	tool->namespaces = perf_event__process_namespaces;
	tool->fork = perf_event__process_fork;
	tool->exit = perf_event__process_exit;
	tool->attr = perf_event__process_attr;
	tool->event_update = perf_event__process_event_update;
	tool->tracing_data = perf_event__process_tracing_data;
	tool->feature = perf_event__process_feature;
	tool->build_id = perf_event__process_build_id;
	tool->id_index = perf_event__process_id_index;
	tool->auxtrace_info = process_info;
	tool->auxtrace = perf_event__process_auxtrace;
}

static int apply_filters(const struct input *input, struct perf_session *session)
{
	static DECLARE_BITMAP(cpus, MAX_NR_CPUS);
	struct itrace_synth_opts *opts = session->itrace_synth_opts;
	int size;

	if (input->cpu_list) {
		if (perf_session__cpu_bitmap(session, input->cpu_list, cpus))
			return -EINVAL;
		opts->cpu_bitmap = cpus;
	}
	if (input->time_ranges &&
	    perf_time__parse_for_ranges(input->time_ranges, session, &opts->ptime_range, &size,
					&opts->range_num))
		return -EINVAL;
	return 0;
}

int input__decode(const struct input *input, const char *path, struct cs_observer *observer)
{
	struct perf_data data = { .path = path,
				  .mode = PERF_DATA_MODE_READ,
				  .force = symbol_conf.force };
	struct reader reader = { .observer = observer, .needs_clock = input->time_ranges };
	struct itrace_synth_opts opts = { .set = true };
	struct perf_session *session;
	int err;

	init_tool(&reader.tool);
	session = perf_session__new(&data, &reader.tool);
	if (IS_ERR(session))
		return -EINVAL;

	/*
	 * A vmlinux is not the code that ran, as the kernel patches itself. It only names
	 * addresses.
	 */
	if (!symbol_conf.kallsyms_name)
		symbol_conf.kallsyms_name = perf_data__kallsyms_name(&data);

	session->itrace_synth_opts = &opts;
	err = symbol__init(perf_session__env(session)) ? -EINVAL : apply_filters(input, session);
	if (!err && perf_session__process_events(session))
		err = observer->error ?: -EINVAL;
	if (!err && !observer->stage && !session_done())
		err = no_trace(session);

	perf_session__delete(session);
	free(opts.ptime_range);
	return session_done() ? -EINTR : err ?: observer->error;
}
