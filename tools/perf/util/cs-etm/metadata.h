/* SPDX-License-Identifier: GPL-2.0 */
/* The recording's trace units: from the AUXTRACE_INFO record, then from each HW_ID record. */
#ifndef __CS_ETM_METADATA_H
#define __CS_ETM_METADATA_H

#include "decoder/config.h"
#include <stddef.h>

struct perf_record_auxtrace_info;

struct cs_unit {
	int cpu;
	struct cs_config config;
	/* Does it stamp with the counter that perf's clock is made from? */
	bool virtual_time;
	u8 trace_id;
	/* Did the kernel give the ID and the sink? If not, the ID is what old kernels would use. */
	bool has_trace_id, has_sink;
	u32 sink;
};

/* Which field of a context holds the thread ID. */
enum cs_tid_source {
	CS_TID_NONE,
	CS_TID_CONTEXT_ID,
	CS_TID_VMID,
};

struct cs_metadata {
	u32 pmu_type;
	bool has_timestamps;
	bool virtual_time;
	enum cs_tid_source tid_source;
	/* In order of CPU number. */
	struct cs_unit *units;
	size_t nr_units;
};

/* These say what is wrong, and return a negative errno. */
int cs_metadata__init(struct cs_metadata *metadata, const struct perf_record_auxtrace_info *info);
int cs_metadata__add_hw_id(struct cs_metadata *metadata, int cpu, u64 hw_id);

void cs_metadata__exit(struct cs_metadata *metadata);

/* Fill @block, of CS_ETE_PRIV_MAX zeros, as perf record would for @unit. Returns its length. */
size_t cs_unit__describe(const struct cs_unit *unit, u64 *block);

/* NULL if the CPU was not traced. */
struct cs_unit *cs_metadata__unit(const struct cs_metadata *metadata, int cpu);

/*
 * Who wrote under @trace_id to the sink of @drain, which may be NULL. Returns NULL if nobody is
 * known to, and ERR_PTR(-EINVAL), with a message, if several claim to.
 */
struct cs_unit *cs_metadata__source(const struct cs_metadata *metadata, const struct cs_unit *drain,
				    u8 trace_id);

#endif /* __CS_ETM_METADATA_H */
