/* SPDX-License-Identifier: GPL-2.0 */
/*
 * For perf's listings of Arm instructions. Nothing in a sample tells A32 from T32, but the decoder
 * knows as which it has run each address.
 */
#ifndef __CS_ETM_ISA_H
#define __CS_ETM_ISA_H

#include "decoder/insn-set.h"
#include <linux/compiler.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stdio.h>

struct cs_images;
struct perf_insn;
struct thread;

#ifdef HAVE_CSTRACE_SUPPORT

/* Answer from @images until this is called with NULL. */
void cs_isa__serve(struct cs_images *images);

/* CS_ISA_A64, unless the trace being decoded has run @ip as something else. */
enum cs_isa cs_isa__at(struct thread *thread, u8 cpumode, u64 ip);

/* Is it Arm code whose instructions we can tell apart? */
bool cs_isa__knows(const struct perf_insn *x, u64 ip);

/* For such code: print the instruction at the start of @bytes, and give its @size or 0. */
int cs_isa__fprintf_insn(const struct perf_insn *x, u64 ip, const u8 *bytes, int room, int *size,
			 FILE *fp);

#else

static inline enum cs_isa cs_isa__at(struct thread *thread __maybe_unused,
				     u8 cpumode __maybe_unused, u64 ip __maybe_unused)
{
	return CS_ISA_A64;
}

static inline bool cs_isa__knows(const struct perf_insn *x __maybe_unused, u64 ip __maybe_unused)
{
	return false;
}

#define cs_isa__fprintf_insn(...) 0

#endif
#endif /* __CS_ETM_ISA_H */
