// SPDX-License-Identifier: GPL-2.0
#include "recording.h"
#include "util/auxtrace.h"
#include "util/build-id.h"
#include "util/cs-etm.h"
#include "util/cs-etm/metadata.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/header.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/synthetic-events.h"
#include "util/tool.h"
#include <errno.h>
#include <internal/lib.h>
#include <linux/string.h>
#include <linux/zalloc.h>
#include <sys/mman.h>
#include <unistd.h>

/* Any will do that is not one of the kernel's fixed types. */
#define PMU_TYPE    PERF_TYPE_MAX
#define EVENT_ID    1
#define SAMPLE_TYPE (PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU)

struct recording {
	struct perf_tool tool;
	struct feat_copier copier;
	/* Only what the header is written from. */
	struct perf_session session;
	int fd;
	bool is_pipe;
	u32 nr_cpus;
	/* Where the next trace is in its CPU's ring, which is taken to be one for all. */
	u64 ring_offset;
	union {
		union perf_event event;
		u64 words[PERF_SAMPLE_MAX_SIZE / sizeof(u64)];
	};
};

static int cannot_write(void)
{
	pr_err("Cannot write the recording: %m\n");
	return -EIO;
}

static int put(struct recording *recording, const void *data, size_t size)
{
	recording->session.header.data_size += size;
	return writen(recording->fd, data, size) < 0 ? cannot_write() : 0;
}

static int put_event(const struct perf_tool *tool, union perf_event *event,
		     struct perf_sample *sample __maybe_unused,
		     struct machine *machine __maybe_unused)
{
	return put(container_of(tool, struct recording, tool), event, event->header.size);
}

static union perf_event *new_event(struct recording *recording, u32 type, u16 misc)
{
	memset(&recording->event, 0, sizeof(recording->event));
	recording->event.header = (struct perf_event_header){ .type = type, .misc = misc };
	return &recording->event;
}

/* Write the first @size bytes of the event, as the kernel would have on @cpu. */
static int put_kernel_event(struct recording *recording, size_t size, int cpu)
{
	struct perf_sample sample = { .cpu = cpu, .id = EVENT_ID };

	size = round_up(size, sizeof(u64));
	size += perf_event__synthesize_id_sample((__u64 *)recording->words + size / sizeof(u64),
						 SAMPLE_TYPE, &sample);
	recording->event.header.size = size;
	return put(recording, &recording->event, size);
}

/* perf would write this machine's. */
static int copy_feature(struct feat_copier *copier, int feature, struct feat_writer *writer)
{
	const struct recording *recording = container_of(copier, struct recording, copier);
	u32 nr_cpus[] = { recording->nr_cpus, recording->nr_cpus };

	return feature == HEADER_NRCPUS ? writer->write(writer, nr_cpus, sizeof(nr_cpus)) ?: 1 : 0;
}

static int add_event(struct evlist *evlist, bool has_kernel)
{
	struct perf_event_attr attr = {
		.type = PMU_TYPE,
		.size = sizeof(attr),
		.sample_period = 1,
		.sample_type = SAMPLE_TYPE,
		.sample_id_all = 1,
		.exclude_kernel = !has_kernel,
	};
	struct evsel *evsel = evsel__new(&attr);

	if (!evsel)
		return -ENOMEM;

	evlist__add(evlist, evsel);
	evsel->name = strdup("cs_etm//");
	if (!evsel->name || perf_evsel__alloc_id(&evsel->core, 1, 1))
		return -ENOMEM;
	perf_evlist__id_add(evlist__core(evlist), &evsel->core, 0, 0, EVENT_ID);
	return 0;
}

struct recording *recording__new(int fd, bool is_pipe, bool has_kernel)
{
	struct recording *recording = zalloc(sizeof(*recording));
	struct perf_session *session;

	if (!recording)
		return NULL;

	recording->fd = fd;
	recording->is_pipe = is_pipe;
	recording->copier.copy = copy_feature;
	session = &recording->session;
	INIT_LIST_HEAD(&session->auxtrace_index);
	perf_env__init(&session->header.env);
	session->header.env.arch = strdup("aarch64");
	session->evlist = evlist__new();
	if (!session->header.env.arch || !session->evlist ||
	    add_event(session->evlist, has_kernel)) {
		recording__finish(recording, -ENOMEM);
		return NULL;
	}

	evlist__set_session(session->evlist, session);
	perf_header__set_feat(&session->header, HEADER_ARCH);
	perf_header__set_feat(&session->header, HEADER_EVENT_DESC);
	if (!is_pipe) {
		perf_header__set_feat(&session->header, HEADER_NRCPUS);
		perf_header__set_feat(&session->header, HEADER_AUXTRACE);
	}
	return recording;
}

int recording__finish(struct recording *recording, int err)
{
	struct perf_session *session = &recording->session;

	if (!err && !recording->is_pipe &&
	    perf_session__inject_header(session, session->evlist, recording->fd, &recording->copier,
					/*write_attrs_after_data=*/false))
		err = cannot_write();

	auxtrace_index__free(&session->auxtrace_index);
	evlist__put(session->evlist);
	perf_env__exit(&session->header.env);
	free(recording);
	return err;
}

static int put_header(struct recording *recording)
{
	struct perf_session *session = &recording->session;

	if (!recording->is_pipe)
		return perf_session__write_header(session, session->evlist, recording->fd,
						  /*at_exit=*/false) ?
			       cannot_write() :
			       0;
	if (perf_header__write_pipe(recording->fd))
		return cannot_write();
	return perf_event__synthesize_attrs(&recording->tool, session->evlist, put_event) ?:
		       perf_event__synthesize_features(&recording->tool, session, session->evlist,
						       put_event);
}

static int put_metadata(struct recording *recording, const struct cs_unit *units, size_t nr)
{
	union perf_event *event = new_event(recording, PERF_RECORD_AUXTRACE_INFO, 0);
	u64 *priv = recording->words + sizeof(event->auxtrace_info) / sizeof(u64);
	u64 *end = priv + CS_HEADER_VERSION_MAX;

	event->auxtrace_info.type = PERF_AUXTRACE_CS_ETM;
	priv[CS_HEADER_VERSION] = CS_HEADER_CURRENT_VERSION;
	priv[CS_PMU_TYPE_CPUS] = (u64)PMU_TYPE << 32 | nr;
	for (size_t i = 0; i < nr; i++) {
		if (end + CS_ETE_PRIV_MAX >= recording->words + ARRAY_SIZE(recording->words)) {
			pr_err("perf.data has room for %zu cores. Choose some with --cpu.\n", i);
			return -E2BIG;
		}
		end += cs_unit__describe(&units[i], memset(end, 0, CS_ETE_PRIV_MAX * sizeof(*end)));
	}
	event->header.size = (end - recording->words) * sizeof(*end);
	return put(recording, event, event->header.size);
}

int recording__add_units(struct recording *recording, const struct cs_unit *units, size_t nr,
			 const char *comm)
{
	int err = put_header(recording) ?: put_metadata(recording, units, nr);
	union perf_event *event = new_event(recording, PERF_RECORD_COMM, 0);

	for (size_t i = 0; i < nr; i++)
		recording->nr_cpus = max_t(u32, recording->nr_cpus, (units[i].cpu + 1));
	strlcpy(event->comm.comm, comm, sizeof(event->comm.comm));
	return err ?: put_kernel_event(recording, sizeof(event->comm), units->cpu);
}

int recording__add_map(struct recording *recording, const char *name, const struct build_id *id,
		       u64 addr, u64 size, u64 offset)
{
	bool is_kernel = recording__is_kernel(addr);
	union perf_event *event = new_event(recording, PERF_RECORD_MMAP2,
					    is_kernel ? PERF_RECORD_MISC_KERNEL :
							PERF_RECORD_MISC_USER);
	struct perf_record_mmap2 *map = &event->mmap2;

	map->pid = is_kernel ? -1 : 0;
	map->start = addr;
	map->len = min(size, UINT64_MAX - addr);
	map->pgoff = offset;
	map->prot = PROT_READ | PROT_EXEC;
	if (id->size && id->size <= sizeof(map->build_id)) {
		event->header.misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
		map->build_id_size = id->size;
		memcpy(map->build_id, id->data, id->size);
	}
	strlcpy(map->filename, name, sizeof(map->filename));
	return put_kernel_event(recording,
				offsetof(typeof(*map), filename) + strlen(map->filename) + 1,
				recording->nr_cpus - 1);
}

int recording__add_kernel(struct recording *recording, const struct build_id *id, u64 addr,
			  u64 size)
{
	return recording__add_map(recording, "[kernel.kallsyms]_text", id, addr, size,
				  /*offset=*/0);
}

static int put_buffer(struct recording *recording, int cpu, const u8 *trace, size_t size)
{
	static const u64 padding;
	union perf_event *event = new_event(recording, PERF_RECORD_AUXTRACE, 0);
	struct perf_header *header = &recording->session.header;

	event->header.size = sizeof(event->auxtrace);
	event->auxtrace.size = round_up(size, sizeof(padding));
	event->auxtrace.offset = event->auxtrace.reference = recording->ring_offset;
	event->auxtrace.idx = event->auxtrace.cpu = cpu;
	recording->ring_offset += event->auxtrace.size;
	if (auxtrace_index__auxtrace_event(&recording->session.auxtrace_index, event,
					   header->data_offset + header->data_size))
		return -ENOMEM;
	return put(recording, event, event->header.size) ?:
		       put(recording, trace, size)	 ?:
		       put(recording, &padding, -size % sizeof(padding));
}

int recording__add_trace(struct recording *recording, int cpu, const u8 *trace, size_t size,
			 bool is_cut)
{
	union perf_event *event;
	int err;

	new_event(recording, PERF_RECORD_ITRACE_START, 0);
	err = put_kernel_event(recording, sizeof(event->itrace_start), cpu);

	event = new_event(recording, PERF_RECORD_AUX, 0);
	event->aux.aux_offset = recording->ring_offset;
	event->aux.aux_size = size;
	event->aux.flags = PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW |
			   (is_cut ? PERF_AUX_FLAG_TRUNCATED : 0);
	return err							    ?:
		       put_kernel_event(recording, sizeof(event->aux), cpu) ?:
		       put_buffer(recording, cpu, trace, size);
}
