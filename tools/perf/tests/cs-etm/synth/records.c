// SPDX-License-Identifier: GPL-2.0
#include "records.h"
#include "util/auxtrace.h"
#include "util/branch.h"
#include "util/cs-etm.h"
#include "util/cs-etm/metadata.h"
#include "util/sample.h"
#include "util/synthetic-events.h"
#include <linux/bitfield.h>
#include <linux/coresight-pmu.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <string.h>
#include <sys/mman.h>

const struct perf_record_time_conv records__plain_clock = {
	.header = { .type = PERF_RECORD_TIME_CONV, .size = sizeof(records__plain_clock) },
	.time_mult = 1,
	.time_mask = ~0ULL,
	.cap_user_time_zero = 1,
};

/* Fill in a unit's @block as version 1 has it. Returns its length in version 0 or later. */
static int describe_unit(const struct synth_unit *unit, u64 *block, unsigned int version)
{
	struct cs_unit described = {
		.cpu = unit->cpu,
		.config = unit->config,
		.virtual_time = !unit->physical_time,
		.trace_id = unit->legacy_id,
	};
	int length = cs_unit__describe(&described, block);

	return !version && unit->config.protocol == CS_PROTOCOL_ETMV4 ? CS_ETMV4_TS_SOURCE : length;
}

static void put_unit(struct bytes *out, const struct synth_unit *unit, unsigned int version)
{
	u64 block[2 * CS_ETE_PRIV_MAX] = { 0 };
	int length = describe_unit(unit, block, version) + unit->extra_params;

	length = max_t(int, length, CS_ETM_COMMON_BLK_MAX_V1);
	length = min_t(int, length, ARRAY_SIZE(block));
	block[CS_ETM_NR_TRC_PARAMS] = length - CS_ETM_COMMON_BLK_MAX_V1;
	for (int i = 0; i < length; i++) {
		if (version || i != CS_ETM_NR_TRC_PARAMS)
			bytes__append(out, &block[i], sizeof(block[i]));
	}
}

void records__metadata(struct data_file *file, const struct synth_unit *units, int nr_units,
		       unsigned int version, bool snapshot)
{
	struct perf_record_auxtrace_info info = {
		.header.type = PERF_RECORD_AUXTRACE_INFO,
		.type = PERF_AUXTRACE_CS_ETM,
	};
	const u64 header[CS_HEADER_VERSION_MAX] = {
		[CS_HEADER_VERSION] = version,
		[CS_PMU_TYPE_CPUS] = (u64)DATA_FILE_PMU_TYPE << 32 | nr_units,
		[CS_ETM_SNAPSHOT] = snapshot,
	};
	struct bytes record = { 0 };

	bytes__append(&record, &info, sizeof(info));
	bytes__append(&record, header, sizeof(header));
	for (int i = 0; i < nr_units; i++)
		put_unit(&record, &units[i], version);

	((struct perf_event_header *)record.data)->size = record.size;
	data_file__add(file, record.data);
	bytes__exit(&record);
}

void records__finished_round(struct data_file *file)
{
	struct perf_event_header record = {
		.type = PERF_RECORD_FINISHED_ROUND,
		.size = sizeof(record),
	};

	data_file__add(file, &record);
}

void records__vcpu(struct data_file *file, struct synth_task task, u32 vcpu)
{
	struct {
		struct perf_event_header header;
		u64 nr;
		struct id_index_entry id;
		struct id_index_entry_2 guest;
	} record = {
		.header = { .type = PERF_RECORD_ID_INDEX, .size = sizeof(record) },
		.nr = 1,
		.id = { .id = DATA_FILE_GUEST, .idx = -1ULL, .cpu = -1ULL, .tid = task.tid },
		.guest = { .machine_pid = task.pid, .vcpu = vcpu },
	};

	file->vm = task.pid;
	data_file__add(file, &record);
}

/* Add the first @size bytes of @record, whose type is set, and the sample ID that ends it. */
static void add(struct data_file *file, const struct origin *at, enum data_file_event event,
		const void *record, size_t size)
{
	union {
		union perf_event event;
		__u64 words[sizeof(union perf_event) / sizeof(u64) + MAX_ID_HDR_ENTRIES];
	} whole;
	struct perf_sample sample = {
		.pid = at->task.pid,
		.tid = at->task.tid,
		.time = at->time,
		.cpu = at->cpu,
		.id = at->in_guest ? DATA_FILE_GUEST : event,
	};
	u64 type = PERF_SAMPLE_TID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER |
		   (file->untimed ? 0 : PERF_SAMPLE_TIME);

	size = round_up(size, sizeof(u64));
	memcpy(&whole, record, size);
	size += perf_event__synthesize_id_sample(whole.words + size / sizeof(u64), type, &sample);
	whole.event.header.size = size;
	if (at->in_guest && whole.event.header.misc != PERF_RECORD_MISC_GUEST_KERNEL)
		whole.event.header.misc = (whole.event.header.misc &
					   ~PERF_RECORD_MISC_CPUMODE_MASK) |
					  PERF_RECORD_MISC_GUEST_USER;
	data_file__add(file, &whole);
}

void records__comm(struct data_file *file, const struct origin *at, const char *comm, bool exec)
{
	struct perf_record_comm record = {
		.header = { .type = PERF_RECORD_COMM,
			    .misc = exec ? PERF_RECORD_MISC_COMM_EXEC : 0 },
		.pid = at->task.pid,
		.tid = at->task.tid,
	};

	strlcpy(record.comm, comm, sizeof(record.comm));
	add(file, at, DATA_FILE_TRACKING, &record, sizeof(record));
}

void records__mmap(struct data_file *file, const struct origin *at, const struct synth_map *map)
{
	struct perf_record_mmap2 record = {
		.header = { .type = PERF_RECORD_MMAP2, .misc = map->cpumode },
		.pid = at->task.pid,
		.tid = at->task.tid,
		.start = map->start,
		.len = map->size,
		.pgoff = map->offset,
		.prot = PROT_READ | PROT_EXEC,
		.flags = MAP_PRIVATE,
	};

	strlcpy(record.filename, map->name, sizeof(record.filename));
	add(file, at, DATA_FILE_TRACKING, &record,
	    offsetof(struct perf_record_mmap2, filename) + strlen(record.filename) + 1);
}

void records__task(struct data_file *file, const struct origin *at, u32 type,
		   struct synth_task parent)
{
	struct perf_record_fork record = {
		.header.type = type,
		.pid = at->task.pid,
		.tid = at->task.tid,
		.ppid = parent.pid,
		.ptid = parent.tid,
		.time = at->time,
	};
	struct origin writer = *at;

	if (type == PERF_RECORD_FORK)
		writer.task = parent;
	add(file, &writer, DATA_FILE_TRACKING, &record, sizeof(record));
}

void records__switch(struct data_file *file, const struct origin *at, bool out,
		     const struct synth_task *other)
{
	struct perf_record_switch record = {
		.header.type = other ? PERF_RECORD_SWITCH_CPU_WIDE : PERF_RECORD_SWITCH,
		.header.misc = out ? PERF_RECORD_MISC_SWITCH_OUT : 0,
		.next_prev_pid = other ? other->pid : 0,
		.next_prev_tid = other ? other->tid : 0,
	};

	file->switches = true;
	add(file, at, DATA_FILE_TRACKING, &record, other ? sizeof(record) : sizeof(record.header));
}

void records__lost(struct data_file *file, const struct origin *at, u64 count)
{
	struct perf_record_lost record = { { .type = PERF_RECORD_LOST },
					   DATA_FILE_TRACKING,
					   count };

	add(file, at, DATA_FILE_TRACKING, &record, sizeof(record));
}

void records__sample(struct data_file *file, const struct origin *at, u64 ip)
{
	u64 values[] = { 0, 30, 31, 32 };
	struct regs_dump regs = {
		.abi = PERF_SAMPLE_REGS_ABI_64,
		.mask = DATA_FILE_REGISTERS,
		.regs = values,
	};
	struct branch_flags fiq = { .type = PERF_BR_EXTEND_ABI, .new_type = PERF_BR_ARM64_FIQ };
	/* The count, the hardware index, and an entry. */
	u64 stack[] = { 1, 0, ip, ip, fiq.value };
	struct perf_sample sample = {
		.id = DATA_FILE_SAMPLING,
		.ip = ip,
		.pid = at->task.pid,
		.tid = at->task.tid,
		.time = at->time,
		.cpu = at->cpu,
		.user_regs = &regs,
		.branch_stack = (struct branch_stack *)stack,
	};
	u64 type = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_CPU |
		   PERF_SAMPLE_REGS_USER | (file->untimed ? 0 : PERF_SAMPLE_TIME) |
		   (file->branch_stack ? PERF_SAMPLE_BRANCH_STACK : 0);
	union perf_event event = {
		.header.type = PERF_RECORD_SAMPLE,
		.header.misc = ip >> 63 ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER,
	};

	file->samples = true;
	event.header.size = perf_event__sample_event_size(&sample, type, 0, DATA_FILE_BRANCHES);
	perf_event__synthesize_sample(&event, type, 0, DATA_FILE_BRANCHES, &sample);
	data_file__add(file, &event);
}

void records__itrace_start(struct data_file *file, const struct origin *at)
{
	struct perf_record_itrace_start record = {
		.header.type = PERF_RECORD_ITRACE_START,
		.pid = at->task.pid,
		.tid = at->task.tid,
	};

	add(file, at, DATA_FILE_TRACE, &record, sizeof(record));
}

void records__hw_id(struct data_file *file, const struct origin *at, u8 version, u8 trace_id,
		    u32 sink)
{
	struct perf_record_aux_output_hw_id record = {
		.header.type = PERF_RECORD_AUX_OUTPUT_HW_ID,
		.hw_id = FIELD_PREP(CS_AUX_HW_ID_MAJOR_VERSION_MASK, version >> 4) |
			 FIELD_PREP(CS_AUX_HW_ID_MINOR_VERSION_MASK, version & 0xf) |
			 FIELD_PREP(CS_AUX_HW_ID_SINK_ID_MASK, version ? sink : 0) |
			 FIELD_PREP(CS_AUX_HW_ID_TRACE_ID_MASK, trace_id),
	};

	add(file, at, DATA_FILE_TRACE, &record, sizeof(record));
}

void records__aux(struct data_file *file, const struct origin *at, u64 offset, u64 size, u64 flags)
{
	struct perf_record_aux record = { { .type = PERF_RECORD_AUX }, offset, size, flags };

	add(file, at, DATA_FILE_TRACE, &record, sizeof(record));
}
