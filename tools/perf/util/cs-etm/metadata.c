// SPDX-License-Identifier: GPL-2.0
#include "metadata.h"
#include "util/cs-etm.h"
#include "util/debug.h"
#include <errno.h>
#include <limits.h>
#include <linux/bitfield.h>
#include <linux/coresight-pmu.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>

/* ETMIDR[11:8], the major architecture version, is 2 for ETMv3 and this for PTM. */
#define ETMIDR_MAJOR_PTM 3

static void unit__init_v7(struct cs_unit *unit, const u64 *fields)
{
	struct cs_config *config = &unit->config;

	config->etmcr = fields[CS_ETM_ETMCR];
	config->etmccer = fields[CS_ETM_ETMCCER];
	config->etmidr = fields[CS_ETM_ETMIDR];
	config->protocol = (config->etmidr >> 8 & 0xf) == ETMIDR_MAJOR_PTM ? CS_PROTOCOL_PTM :
									     CS_PROTOCOL_ETMV3;
	unit->trace_id = fields[CS_ETM_ETMTRACEIDR] & CORESIGHT_TRACE_ID_VAL_MASK;
}

/* ETE's fields are ETMv4's, up to the last two. */
static void unit__init_v8(struct cs_unit *unit, const u64 *fields, bool ete)
{
	unit->config = (struct cs_config){
		.protocol = ete ? CS_PROTOCOL_ETE : CS_PROTOCOL_ETMV4,
		.configr = fields[CS_ETMV4_TRCCONFIGR],
		.idr0 = fields[CS_ETMV4_TRCIDR0],
		.idr1 = fields[CS_ETMV4_TRCIDR1],
		.idr2 = fields[CS_ETMV4_TRCIDR2],
		.idr8 = fields[CS_ETMV4_TRCIDR8],
		.devarch = ete ? fields[CS_ETE_TRCDEVARCH] : 0,
	};
	unit->virtual_time = (ete ? fields[CS_ETE_TS_SOURCE] : fields[CS_ETMV4_TS_SOURCE]) == 1;
	unit->trace_id = fields[CS_ETMV4_TRCTRACEIDR] & CORESIGHT_TRACE_ID_VAL_MASK;
}

/* Read one CPU's block from @nr words. Returns how many it takes, or 0 with a message. */
static size_t unit__init(struct cs_unit *unit, u64 version, const u64 *words, size_t nr)
{
	size_t header = version ? CS_ETM_COMMON_BLK_MAX_V1 : CS_ETM_NR_TRC_PARAMS;
	u64 fields[CS_ETE_PRIV_MAX] = {}, magic, nr_params;

	if (nr < header)
		goto cut_short;

	magic = words[CS_ETM_MAGIC];
	if (magic != __perf_cs_etmv3_magic && magic != __perf_cs_etmv4_magic &&
	    (magic != __perf_cs_ete_magic || !version)) {
		pr_err("CS ETM Trace: Unknown kind of trace unit %#" PRIx64
		       ". The file is damaged, or needs a newer perf.\n",
		       magic);
		return 0;
	}

	if (version)
		nr_params = words[CS_ETM_NR_TRC_PARAMS];
	else if (magic == __perf_cs_etmv3_magic)
		nr_params = CS_ETM_NR_TRC_PARAMS_V0;
	else
		nr_params = CS_ETMV4_NR_TRC_PARAMS_V0;
	if (nr_params > nr - header)
		goto cut_short;
	if (words[CS_ETM_CPU] > INT_MAX) {
		pr_err("CS ETM Trace: The metadata has an impossible CPU number.\n");
		return 0;
	}

	/* A newer perf may write more parameters, and an older one fewer. */
	memcpy(fields + CS_ETM_COMMON_BLK_MAX_V1, words + header,
	       sizeof(u64) * min_t(u64, nr_params, (CS_ETE_PRIV_MAX - CS_ETM_COMMON_BLK_MAX_V1)));
	unit->cpu = words[CS_ETM_CPU];
	if (magic == __perf_cs_etmv3_magic)
		unit__init_v7(unit, fields);
	else
		unit__init_v8(unit, fields, magic == __perf_cs_ete_magic);
	return header + nr_params;

cut_short:
	pr_err("CS ETM Trace: The metadata ends within a trace unit's block.\n");
	return 0;
}

static size_t describe_v7(const struct cs_unit *unit, u64 *block)
{
	block[CS_ETM_MAGIC] = __perf_cs_etmv3_magic;
	block[CS_ETM_ETMCR] = unit->config.etmcr;
	block[CS_ETM_ETMTRACEIDR] = unit->trace_id;
	block[CS_ETM_ETMCCER] = unit->config.etmccer;
	block[CS_ETM_ETMIDR] = unit->config.etmidr;
	return CS_ETM_PRIV_MAX;
}

static size_t describe_v8(const struct cs_unit *unit, u64 *block)
{
	const struct cs_config *config = &unit->config;

	block[CS_ETMV4_TRCCONFIGR] = config->configr;
	block[CS_ETMV4_TRCTRACEIDR] = unit->trace_id;
	block[CS_ETMV4_TRCIDR0] = config->idr0;
	block[CS_ETMV4_TRCIDR1] = config->idr1;
	block[CS_ETMV4_TRCIDR2] = config->idr2;
	block[CS_ETMV4_TRCIDR8] = config->idr8;
	if (config->protocol == CS_PROTOCOL_ETMV4) {
		block[CS_ETM_MAGIC] = __perf_cs_etmv4_magic;
		block[CS_ETMV4_TS_SOURCE] = unit->virtual_time;
		return CS_ETMV4_PRIV_MAX;
	}

	block[CS_ETM_MAGIC] = __perf_cs_ete_magic;
	block[CS_ETE_TRCDEVARCH] = config->devarch;
	block[CS_ETE_TS_SOURCE] = unit->virtual_time;
	return CS_ETE_PRIV_MAX;
}

size_t cs_unit__describe(const struct cs_unit *unit, u64 *block)
{
	size_t length = cs_config__is_v7(&unit->config) ? describe_v7(unit, block) :
							  describe_v8(unit, block);

	block[CS_ETM_CPU] = unit->cpu;
	block[CS_ETM_NR_TRC_PARAMS] = length - CS_ETM_COMMON_BLK_MAX_V1;
	return length;
}

/* perf asks the same of every CPU, so one speaks for all. */
static void set_options(struct cs_metadata *metadata, const struct cs_config *config)
{
	metadata->has_timestamps = cs_config__has_timestamps(config);
	if (cs_config__is_v7(config)) {
		if (config->etmcr & ETMCR_CTXTID)
			metadata->tid_source = CS_TID_CONTEXT_ID;
		return;
	}

	if (config->configr & (TRCCONFIGR_VMID | TRCCONFIGR_VMIDOPT))
		metadata->tid_source = CS_TID_VMID;
	else if (config->configr & TRCCONFIGR_CID)
		metadata->tid_source = CS_TID_CONTEXT_ID;
}

static int compare_units(const void *a, const void *b)
{
	return ((const struct cs_unit *)a)->cpu - ((const struct cs_unit *)b)->cpu;
}

int cs_metadata__init(struct cs_metadata *metadata, const struct perf_record_auxtrace_info *info)
{
	const u64 *words = (const u64 *)info->priv;
	size_t nr_words = (info->header.size - sizeof(*info)) / sizeof(u64);
	size_t at = CS_HEADER_VERSION_MAX;

	*metadata = (struct cs_metadata){
		.pmu_type = words[CS_PMU_TYPE_CPUS] >> 32,
		.nr_units = (u32)words[CS_PMU_TYPE_CPUS],
		.virtual_time = true,
	};
	if (!metadata->nr_units || metadata->nr_units > nr_words) {
		pr_err("CS ETM Trace: The metadata cannot hold the %zu CPUs that it claims.\n",
		       metadata->nr_units);
		return -EINVAL;
	}

	metadata->units = calloc(metadata->nr_units, sizeof(*metadata->units));
	if (!metadata->units)
		return -ENOMEM;

	for (size_t i = 0; i < metadata->nr_units; i++) {
		struct cs_unit *unit = &metadata->units[i];
		size_t used = unit__init(unit, words[CS_HEADER_VERSION], words + at, nr_words - at);

		if (!used)
			return -EINVAL;
		at += used;
		metadata->virtual_time &= unit->virtual_time;
	}
	if (at != nr_words) {
		pr_err("CS ETM Trace: The metadata goes on after its last CPU.\n");
		return -EINVAL;
	}

	set_options(metadata, &metadata->units[0].config);
	qsort(metadata->units, metadata->nr_units, sizeof(*metadata->units), compare_units);
	return 0;
}

void cs_metadata__exit(struct cs_metadata *metadata)
{
	zfree(&metadata->units);
}

struct cs_unit *cs_metadata__unit(const struct cs_metadata *metadata, int cpu)
{
	struct cs_unit key = { .cpu = cpu };

	if (cpu < 0)
		return NULL;
	return bsearch(&key, metadata->units, metadata->nr_units, sizeof(key), compare_units);
}

static struct cs_unit *id_conflict(const struct cs_unit *a, const struct cs_unit *b)
{
	pr_err("CS ETM Trace: CPUs %d and %d both claim trace ID %#x on one sink.\n", a->cpu,
	       b->cpu, a->trace_id);
	return ERR_PTR(-EINVAL);
}

int cs_metadata__add_hw_id(struct cs_metadata *metadata, int cpu, u64 hw_id)
{
	unsigned int major = FIELD_GET(CS_AUX_HW_ID_MAJOR_VERSION_MASK, hw_id);
	bool has_sink = FIELD_GET(CS_AUX_HW_ID_MINOR_VERSION_MASK, hw_id);
	u32 sink = has_sink ? FIELD_GET(CS_AUX_HW_ID_SINK_ID_MASK, hw_id) : 0;
	u8 trace_id = FIELD_GET(CS_AUX_HW_ID_TRACE_ID_MASK, hw_id) & CORESIGHT_TRACE_ID_VAL_MASK;
	struct cs_unit *unit = cs_metadata__unit(metadata, cpu);

	if (major > CS_AUX_HW_ID_MAJOR_VERSION) {
		pr_err("CS ETM Trace: Trace ID records of version %u need a newer perf.\n", major);
		return -EINVAL;
	}
	if (!unit) {
		pr_err("CS ETM Trace: A trace ID record is for CPU %d, which has no trace unit.\n",
		       cpu);
		return -EINVAL;
	}
	if (unit->has_trace_id && (unit->trace_id != trace_id || unit->sink != sink)) {
		pr_err("CS ETM Trace: CPU %d changes its trace ID or its sink.\n", cpu);
		return -EINVAL;
	}

	unit->trace_id = trace_id;
	unit->has_trace_id = true;
	unit->sink = sink;
	unit->has_sink = has_sink;
	return has_sink ? PTR_ERR_OR_ZERO(cs_metadata__source(metadata, unit, trace_id)) : 0;
}

struct cs_unit *cs_metadata__source(const struct cs_metadata *metadata, const struct cs_unit *drain,
				    u8 trace_id)
{
	struct cs_unit *told = NULL, *assumed = NULL;

	for (size_t i = 0; i < metadata->nr_units; i++) {
		struct cs_unit *unit = &metadata->units[i];

		if (unit->trace_id != trace_id ||
		    (drain && drain->has_sink && unit->has_sink && unit->sink != drain->sink))
			continue;
		if (unit->has_trace_id && told)
			return id_conflict(told, unit);
		if (unit->has_trace_id)
			told = unit;
		else if (!assumed || unit == drain)
			assumed = unit;
	}
	return told ?: assumed;
}
