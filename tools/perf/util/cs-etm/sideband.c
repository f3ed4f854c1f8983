// SPDX-License-Identifier: GPL-2.0
#include "sideband.h"
#include "log.h"
#include "util/debug.h"
#include "util/evsel.h"
#include "util/ordered-events.h"
#include "util/sample.h"
#include "util/session.h"
#include <linux/string.h>

static bool stays_mapped(const struct perf_session *session, const void *event)
{
	return session->one_mmap && event >= session->one_mmap_addr &&
	       event < session->one_mmap_addr + session->one_mmap_size;
}

int cs_sideband__hold(struct cs_sideband *sideband, union perf_event *event,
		      const struct perf_sample *sample)
{
	const struct perf_event_attr *attr = &sample->evsel->core.attr;
	u64 fields = event->header.type == PERF_RECORD_SAMPLE || attr->sample_id_all ?
			     attr->sample_type :
			     0;
	struct cs_record record = {
		.event = event,
		.time = cs_sideband__time_at(sideband, sideband->records.nr),
		.file_offset = sample->file_offset,
		.cpu = fields & PERF_SAMPLE_CPU ? (int)sample->cpu : -1,
		.pid = fields & PERF_SAMPLE_TID ? (pid_t)sample->pid : -1,
		.tid = fields & PERF_SAMPLE_TID ? (pid_t)sample->tid : -1,
		.vm = sample->machine_pid,
		.serial = sideband->records.nr,
		.is_copy = !stays_mapped(sideband->session, event),
	};

	if (sideband->records.nr == INT_MAX) {
		pr_err("CS ETM Trace: More than %d records come with the trace.\n", INT_MAX);
		return -E2BIG;
	}

	if ((fields & PERF_SAMPLE_TIME) && sample->time && sample->time != (u64)-1) {
		sideband->has_times = true;
		sideband->out_of_order |= sample->time < record.time;
		record.time = sample->time;
	}

	if (record.is_copy)
		record.event = memdup(event, event->header.size);
	if (record.event && !cs_array__add(&sideband->records, record))
		return 0;

	if (record.is_copy)
		free(record.event);
	return -ENOMEM;
}

static int compare_records(const void *left, const void *right)
{
	const struct cs_record *a = left, *b = right;

	if (a->time != b->time)
		return a->time < b->time ? -1 : 1;
	return (int)a->serial - (int)b->serial;
}

void cs_sideband__close(struct cs_sideband *sideband)
{
	sideband->closed = true;
	if (sideband->out_of_order)
		qsort(sideband->records.items, sideband->records.nr, sizeof(struct cs_record),
		      compare_records);
}

int cs_sideband__deliver(struct cs_sideband *sideband)
{
	const struct cs_record *record = &sideband->records.items[sideband->position++];
	struct ordered_events *queue = &sideband->session->ordered_events;
	struct ordered_event event = {
		.timestamp = record->time,
		.file_offset = record->file_offset,
		.file_path = sideband->session->data->path,
		.event = record->event,
	};

	cs_log__record(record);
	return queue->deliver(queue, &event);
}

struct machine *cs_sideband__machine(const struct cs_sideband *sideband, pid_t vm)
{
	return machines__find(&sideband->session->machines, vm == CS_HOST ? HOST_KERNEL_ID : vm);
}

size_t cs_sideband__position_at(const struct cs_sideband *sideband, u64 time)
{
	size_t low = 0, high = sideband->records.nr;

	while (low < high) {
		size_t middle = low + (high - low) / 2;

		if (sideband->records.items[middle].time <= time)
			low = middle + 1;
		else
			high = middle;
	}
	return low;
}

void cs_sideband__exit(struct cs_sideband *sideband)
{
	cs_array__for_each(record, &sideband->records) {
		if (record->is_copy)
			free(record->event);
	}
	free(sideband->records.items);
	*sideband = (struct cs_sideband){ .session = sideband->session };
}
