/* SPDX-License-Identifier: GPL-2.0 */
/* What perf record adds for CoreSight: the vDSO, and advice. Without cs_etm, these do nothing. */
#ifndef __PERF_CS_ETM_RECORD_H
#define __PERF_CS_ETM_RECORD_H

#include "synthetic-events.h"
#include <stdbool.h>
#include <stddef.h>

struct evlist;
struct evsel;
struct perf_data;
struct record_opts;

/*
 * Some events failed to open and are marked skippable. If -b is why, show how trace does its job.
 */
void cs_etm_record__open_failed(struct evlist *evlist, const struct record_opts *opts,
				const struct perf_data *data, const char **workload);

/* The events are open. Warn of trace that will not decode, and begin to count losses. */
void cs_etm_record__start(struct evlist *evlist, const struct record_opts *opts,
			  const struct perf_data *data);

/* Give @process a record with the vDSO's build ID, and with @cache put it in the build-id cache. */
int cs_etm_record__save_vdso(const struct perf_tool *tool, perf_event__handler_t process,
			     bool cache);

/*
 * The next bytes out of the ring buffers. A record may be split between two calls. Not for several
 * threads, which perf record refuses with an AUX area.
 */
void cs_etm_record__scan(const void *bytes, size_t size);

/* Say what was lost to full buffers. */
void cs_etm_record__finish(void);

/* The rest is for these files alone. */
bool cs_etm_record__is_trace(const struct evsel *evsel);
bool cs_etm_record__can_read_kcore(void);
void cs_etm_record__count_losses(u64 area_size);

#endif /* __PERF_CS_ETM_RECORD_H */
