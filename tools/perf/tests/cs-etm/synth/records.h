/* SPDX-License-Identifier: GPL-2.0 */
/* The records that go with a trace. Each function adds one to the file. */
#ifndef __CS_ETM_SYNTH_RECORDS_H
#define __CS_ETM_SYNTH_RECORDS_H

#include "data-file.h"
#include "unit.h"
#include <perf/event.h>

struct synth_task {
	u32 pid, tid;
};

/* When and where the kernel wrote a record, and which task it is about. */
struct origin {
	u64 time;
	u32 cpu;
	struct synth_task task;
	/* It was the kernel of the guest. */
	bool in_guest;
};

struct synth_map {
	const char *name;
	u64 start, size, offset;
	u16 cpumode;
};

/* A clock whose ticks are nanoseconds. */
extern const struct perf_record_time_conv records__plain_clock;

/* The AUXTRACE_INFO record, in metadata @version. */
void records__metadata(struct data_file *file, const struct synth_unit *units, int nr_units,
		       unsigned int version, bool snapshot);
void records__finished_round(struct data_file *file);
/* The host's @task is CPU @vcpu of a guest, as perf inject --guest-data would say. */
void records__vcpu(struct data_file *file, struct synth_task task, u32 vcpu);

void records__comm(struct data_file *file, const struct origin *at, const char *comm, bool exec);
void records__mmap(struct data_file *file, const struct origin *at, const struct synth_map *map);
/* @type is PERF_RECORD_FORK or PERF_RECORD_EXIT. */
void records__task(struct data_file *file, const struct origin *at, u32 type,
		   struct synth_task parent);
/* With the @other task, it is the record of a CPU-wide recording. */
void records__switch(struct data_file *file, const struct origin *at, bool out,
		     const struct synth_task *other);
void records__lost(struct data_file *file, const struct origin *at, u64 count);
/* Each of the DATA_FILE_REGISTERS holds its own number. */
void records__sample(struct data_file *file, const struct origin *at, u64 ip);

void records__itrace_start(struct data_file *file, const struct origin *at);
/* @version has the major number in its high four bits, and the minor in its low four. */
void records__hw_id(struct data_file *file, const struct origin *at, u8 version, u8 trace_id,
		    u32 sink);
void records__aux(struct data_file *file, const struct origin *at, u64 offset, u64 size, u64 flags);

#endif /* __CS_ETM_SYNTH_RECORDS_H */
