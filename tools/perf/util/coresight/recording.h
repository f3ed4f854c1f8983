/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A perf.data file for trace that no kernel has recorded. All of its code is in one address space,
 * which is process 0's, and each CPU's trace is raw.
 */
#ifndef __CORESIGHT_RECORDING_H
#define __CORESIGHT_RECORDING_H

#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>

struct build_id;
struct cs_unit;
struct recording;

/* perf looks for such an address among the kernel's maps. */
static inline bool recording__is_kernel(u64 addr)
{
	return addr >> 63;
}

/* To an empty file, or as to a pipe. The caller keeps @fd. NULL if out of memory. */
struct recording *recording__new(int fd, bool is_pipe, bool has_kernel);

/*
 * Complete the file if @err is 0, and free @recording. Returns @err, or what has gone wrong since.
 */
int recording__finish(struct recording *recording, int err);

/* This comes first. */
int recording__add_units(struct recording *recording, const struct cs_unit *units, size_t nr,
			 const char *comm);

/* The file @name is at @addr from @offset on. It replaces what earlier maps have there. */
int recording__add_map(struct recording *recording, const char *name, const struct build_id *id,
		       u64 addr, u64 size, u64 offset);

/* The same for a vmlinux, which is where it was linked. */
int recording__add_kernel(struct recording *recording, const struct build_id *id, u64 addr,
			  u64 size);

/* With @is_cut, what the CPU traced next was lost. */
int recording__add_trace(struct recording *recording, int cpu, const u8 *trace, size_t size,
			 bool is_cut);

#endif /* __CORESIGHT_RECORDING_H */
