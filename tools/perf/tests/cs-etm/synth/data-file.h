/* SPDX-License-Identifier: GPL-2.0 */
/* A perf.data file as perf record on arm64 lays it out, whatever machine this is. */
#ifndef __CS_ETM_SYNTH_DATA_FILE_H
#define __CS_ETM_SYNTH_DATA_FILE_H

#include "../board/bytes.h"
#include <linux/perf_event.h>
#include <linux/types.h>
#include <stdbool.h>

#define DATA_FILE_PMU_TYPE 8
/* The registers in a sample: x0, lr, sp and pc. */
#define DATA_FILE_REGISTERS 0x1c0000001ULL
#define DATA_FILE_BRANCHES  (PERF_SAMPLE_BRANCH_ANY | PERF_SAMPLE_BRANCH_HW_INDEX)

/* The IDs of its events. The last two are there only if there is need. */
enum data_file_event {
	DATA_FILE_TRACE = 1,
	DATA_FILE_TRACKING,
	DATA_FILE_SAMPLING,
	DATA_FILE_GUEST,
};

/* Zero it, and set the options before adding a record. */
struct data_file {
	bool pipe;
	bool compressed;
	/* Records have no time, as by default with --per-thread. */
	bool untimed;
	bool user_only;
	/* The tracking event asks for switch records. */
	bool switches;
	bool samples;
	/* The process that runs a guest whose records are in the file, or 0. */
	u32 vm;
	/* Each sample has a stack of one branch. */
	bool branch_stack;
	/* The records have a clock of the user's choice. */
	bool clockid;
	/* The header is as it is before perf record ends, and nothing follows the records. */
	bool killed;
	/* The AUXTRACE index has no count, as in simpleperf's files. */
	bool bare_index;

	/* Private. */
	struct bytes records;
	struct bytes index;
	struct bytes build_ids;
};

void data_file__exit(struct data_file *file);

/* Add the header.size bytes of @record. */
void data_file__add(struct data_file *file, const void *record);

/* Add an AUXTRACE record and its trace, which is at @offset in the AUX area number @idx. */
void data_file__add_trace(struct data_file *file, u32 idx, u32 cpu, u32 tid, u64 offset,
			  const u8 *trace, size_t size);

/* List @name in the header, with 20 bytes of @fill for a build ID. */
void data_file__add_build_id(struct data_file *file, const char *name, u16 cpumode, u8 fill);

/* Write @dir/perf.data. Returns 0, or -1 after a message. */
int data_file__write(const struct data_file *file, const char *dir);

#endif /* __CS_ETM_SYNTH_DATA_FILE_H */
