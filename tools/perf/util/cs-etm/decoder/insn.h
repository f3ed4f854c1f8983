/* SPDX-License-Identifier: GPL-2.0 */
/* What an instruction means to the trace. */
#ifndef __CS_ETM_DECODER_INSN_H
#define __CS_ETM_DECODER_INSN_H

#include "insn-set.h"
#include <linux/types.h>
#include <stdbool.h>

enum cs_insn_kind {
	/* These take no atom. */
	CS_INSN_PLAIN,
	CS_INSN_SVC,
	CS_INSN_HVC, /* or SMC, and only in A64 */
	CS_INSN_UNDEFINED,
	/* DMB and DSB in AArch32, which take an atom only where cs_config__traces_fences(). */
	CS_INSN_FENCE,
	/* This takes an atom only where cs_config__traces_waits(). */
	CS_INSN_WAIT,
	/* ISB and TSTART: an atom, and no change of flow. */
	CS_INSN_BARRIER,
	/* Branches. */
	CS_INSN_JUMP,
	CS_INSN_CALL,
	CS_INSN_RETURN,
	CS_INSN_ERET,
};

struct cs_insn {
	/* For a direct branch: its target less its own address. */
	s32 displacement;
	u8 kind; /* enum cs_insn_kind */
	u8 size;
	u8 target_isa; /* enum cs_isa, for a direct branch */
	bool indirect : 1;
	/* By its own encoding: a T32 IT block can make any instruction conditional. */
	bool conditional : 1;
};

static inline bool cs_insn__is_branch(const struct cs_insn *insn)
{
	return insn->kind >= CS_INSN_JUMP;
}

/* Any branch but a direct jump. */
static inline bool cs_insn__may_move_stack(const struct cs_insn *insn)
{
	return cs_insn__is_branch(insn) & (insn->kind != CS_INSN_JUMP || insn->indirect);
}

/* The size of the instruction whose first two bytes are at @code. */
static inline unsigned int cs_insn__size(enum cs_isa isa, const u8 *code)
{
	return isa == CS_ISA_T32 && code[1] < 0xe8 ? 2 : 4;
}

/* Classify the cs_insn__size() bytes at @code. Only the low two bits of @addr matter. */
struct cs_insn cs_insn__classify(enum cs_isa isa, const u8 *code, u64 addr);

#endif /* __CS_ETM_DECODER_INSN_H */
