// SPDX-License-Identifier: GPL-2.0
/* The auxtrace backend: it gathers the input while perf reads it, and plays it at the end. */
#include "attach.h"
#include "dump.h"
#include "log.h"
#include "observer.h"
#include "options.h"
#include "timeline.h"
#include "util/auxtrace.h"
#include "util/cs-etm.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/salvage.h"
#include "util/session.h"
#include "util/symbol.h"
#include "util/tool.h"
#include <linux/zalloc.h>
#include <unistd.h>

struct cs_backend {
	struct auxtrace auxtrace;
	struct perf_session *session;
	struct itrace_synth_opts opts;
	struct cs_metadata metadata;
	struct cs_sideband sideband;
	struct cs_buffers buffers;
	struct cs_fragments fragments;
	struct cs_samples samples;
	struct cs_stage stage;
	struct cs_dump dump;
	bool is_playing;
};

static struct cs_backend *backend_of(struct perf_session *session)
{
	return container_of(session->auxtrace, struct cs_backend, auxtrace);
}

/* With all of the input in hand, find the fragments and who wrote them. */
static int cut_fragments(struct cs_backend *backend)
{
	int err = 0;

	cs_sideband__close(&backend->sideband);
	cs_array__for_each(record, &backend->sideband.records) {
		if (!err && record->event->header.type == PERF_RECORD_AUX_OUTPUT_HW_ID)
			err = cs_metadata__add_hw_id(&backend->metadata, record->cpu,
						     record->event->aux_output_hw_id.hw_id);
	}
	if (!err)
		err = cs_buffers__map(&backend->buffers, backend->session->data);
	if (!err)
		err = cs_fragments__init(&backend->fragments, &backend->buffers,
					 &backend->sideband);
	return err;
}

static void drop_input(struct cs_backend *backend)
{
	cs_fragments__exit(&backend->fragments);
	cs_buffers__exit(&backend->buffers);
	cs_sideband__exit(&backend->sideband);
}

static int peek_for_dump(struct perf_session *session, union perf_event *event, u64 offset,
			 void *data)
{
	struct cs_backend *backend = data;
	struct perf_sample sample;
	int err;

	if (event->header.type == PERF_RECORD_AUXTRACE)
		return cs_buffers__add(&backend->buffers, session->data, &event->auxtrace,
				       offset + event->header.size);
	if (event->header.type != PERF_RECORD_AUX &&
	    event->header.type != PERF_RECORD_AUX_OUTPUT_HW_ID)
		return 0;

	perf_sample__init(&sample, /*all=*/true);
	err = evlist__parse_sample(session->evlist, event, &sample) ?:
		      cs_sideband__hold(&backend->sideband, event, &sample);
	perf_sample__exit(&sample);
	return err;
}

/* -D prints each buffer where it stands, which may be before the records that explain it. */
static int prepare_dump(struct cs_backend *backend)
{
	struct perf_session *session = backend->session;

	/* If the file is damaged, perf says so on getting there. */
	perf_session__peek_events(session, session->header.data_offset, session->header.data_size,
				  peek_for_dump, backend);
	return cut_fragments(backend);
}

static int process_event(struct perf_session *session, union perf_event *event,
			 struct perf_sample *sample, const struct perf_tool *tool __maybe_unused)
{
	struct cs_backend *backend = backend_of(session);

	if (!backend->sideband.closed)
		return cs_sideband__hold(&backend->sideband, event, sample) ?: !dump_trace;
	if (event->header.type == PERF_RECORD_SAMPLE && backend->is_playing &&
	    cs_attach__is_wanted(&backend->opts))
		return cs_attach__sample(&backend->stage, sample);
	return 0;
}

static int process_buffer(struct perf_session *session, union perf_event *event,
			  const struct perf_tool *tool __maybe_unused)
{
	struct cs_backend *backend = backend_of(session);
	off_t offset = 0;

	if (!perf_data__is_pipe(session->data))
		offset = lseek(perf_data__fd(session->data), 0, SEEK_CUR);
	if (offset < 0)
		return -errno;
	if (backend->sideband.closed)
		return cs_dump__up_to(&backend->dump, offset);
	return cs_buffers__add(&backend->buffers, session->data, &event->auxtrace, offset);
}

static void set_conversion(struct perf_tsc_conversion *conversion,
			   const struct perf_record_time_conv *record)
{
	/* With no record, the counter is taken to be in nanoseconds. */
	*conversion = (struct perf_tsc_conversion){
		.time_shift = record->time_shift & 63,
		.time_mult = record->time_mult ?: 1,
		.time_zero = record->time_zero,
	};
	if (event_contains(*record, cap_user_time_short)) {
		conversion->time_cycles = record->time_cycles;
		conversion->time_mask = record->time_mask;
		conversion->cap_user_time_short = record->cap_user_time_short;
	}
}

static int flush_events(struct perf_session *session, const struct perf_tool *tool __maybe_unused)
{
	struct cs_backend *backend = backend_of(session);
	int err;

	if (backend->sideband.closed)
		return 0;

	err = cut_fragments(backend);
	if (err || dump_trace)
		return err ?: cs_dump__up_to(&backend->dump, UINT64_MAX);

	set_conversion(&backend->stage.conversion, &session->time_conv);
	backend->is_playing = true;
	err = cs_log__open(&backend->opts) ?:
		      cs_timeline__play(&backend->stage, &backend->sideband, &backend->fragments);
	backend->is_playing = false;
	/* Lest the closing messages land within a line. */
	fflush(stdout);
	cs_errors__summarize(&backend->stage.errors);
	return cs_log__close() ?: err;
}

static void free_events(struct perf_session *session)
{
	/* perf skips the flush if it could not read to the end. What it did read is still good. */
	flush_events(session, session->tool);
	drop_input(backend_of(session));
	backend_of(session)->sideband.closed = true;
}

static void free_backend(struct perf_session *session)
{
	struct cs_backend *backend = backend_of(session);

	drop_input(backend);
	cs_samples__exit(&backend->samples);
	cs_metadata__exit(&backend->metadata);
	free(backend->stage.moment);
	free(backend);
	session->auxtrace = NULL;
}

static bool evsel_is_auxtrace(struct perf_session *session, struct evsel *evsel)
{
	return evsel->core.attr.type == backend_of(session)->metadata.pmu_type;
}

static int set_up(struct cs_backend *backend, const struct perf_record_auxtrace_info *info)
{
	struct perf_session *session = backend->session;
	struct cs_stage *stage = &backend->stage;
	int err = cs_metadata__init(&backend->metadata, info);

	if (err)
		return err;

	*stage = (struct cs_stage){
		.metadata = &backend->metadata,
		.samples = &backend->samples,
		.errors = { .session = session, .opts = &backend->opts },
	};
	err = cs_options__choose(stage, &backend->opts, session);
	if (err)
		return err;

	/* perf inject passes a pipe's headers on without reading them. */
	if (backend->opts.inject && !perf_session__env(session)->comp_mmap_len)
		perf_session__env(session)->comp_mmap_len = PERF_ASSUMED_RING_SIZE;
	/* The kernel's trace of a thread goes on after its EXIT record. */
	symbol_conf.keep_exited_threads = true;
	err = cs_samples__init(&backend->samples, session, &backend->opts,
			       backend->metadata.pmu_type, stage->timing != CS_TIMING_NONE);
	if (!err && dump_trace && !perf_data__is_pipe(session->data))
		err = prepare_dump(backend);
	return err;
}

int cs_etm__observe(struct perf_session *session, struct cs_observer *observer)
{
	struct cs_stage *stage;

	if (!session->auxtrace || session->auxtrace->free != free_backend)
		return -EINVAL;

	stage = &backend_of(session)->stage;
	stage->observer = stage->errors.observer = observer;
	observer->stage = stage;
	return 0;
}

int cs_etm__process_auxtrace_info_full(union perf_event *event, struct perf_session *session)
{
	struct cs_backend *backend;
	int err;

	if (!session->itrace_synth_opts || session->itrace_synth_opts->dont_decode)
		return 0;
	if (session->auxtrace) {
		pr_err("CS ETM Trace: The file has more than one AUXTRACE_INFO record.\n");
		return -EINVAL;
	}

	backend = zalloc(sizeof(*backend));
	if (!backend)
		return -ENOMEM;

	backend->session = backend->sideband.session = session;
	backend->dump = (struct cs_dump){ .metadata = &backend->metadata,
					  .fragments = &backend->fragments };
	backend->auxtrace = (struct auxtrace){
		.process_event = process_event,
		.process_auxtrace_event = process_buffer,
		.flush_events = flush_events,
		.free_events = free_events,
		.free = free_backend,
		.evsel_is_auxtrace = evsel_is_auxtrace,
	};
	session->auxtrace = &backend->auxtrace;

	err = set_up(backend, &event->auxtrace_info);
	if (err)
		free_backend(session);
	return err;
}
