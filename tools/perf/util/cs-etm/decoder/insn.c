// SPDX-License-Identifier: GPL-2.0
/* Encodings are from the Arm Architecture Reference Manual for A-profile (DDI 0487). */
#include "insn.h"
#include <linux/bitops.h>
#include <linux/kernel.h>
#include <linux/unaligned.h>

/* Where a direct branch keeps its displacement, or that the branch is indirect. */
enum target {
	NO_TARGET,
	INDIRECT,
	A64_IMM26,
	A64_IMM19,
	A64_IMM14,
	A64_IMM9,
	A32_IMM24,
	A32_TO_T32,
	T16_IMM8,
	T16_IMM11,
	T16_CBZ,
	T32_IMM20,
	T32_IMM24,
	T32_TO_A32,
};

/* In each table the first match wins, and the last row matches everything. */
struct encoding {
	u32 mask, value;
	u8 kind, target;
	bool conditional;
};

#define A64_BRANCH_CLASS(op) (((op) & 0x1c000000) == 0x14000000)

static const struct encoding a64[] = {
	{ 0xff000000, 0x54000000, CS_INSN_JUMP, A64_IMM19, true },     /* B.cond, BC.cond */
	{ 0xfc000000, 0x94000000, CS_INSN_CALL, A64_IMM26, false },    /* BL */
	{ 0xfc000000, 0x14000000, CS_INSN_JUMP, A64_IMM26, false },    /* B */
	{ 0x7e000000, 0x34000000, CS_INSN_JUMP, A64_IMM19, true },     /* CBZ, CBNZ */
	{ 0x7e000000, 0x36000000, CS_INSN_JUMP, A64_IMM14, true },     /* TBZ, TBNZ */
	{ 0x7e000000, 0x74000000, CS_INSN_JUMP, A64_IMM9, true },      /* CBcc, CBBcc, CBHcc */
	{ 0xfffffc1f, 0xd65f0000, CS_INSN_RETURN, INDIRECT, false },   /* RET */
	{ 0xfffffbe0, 0xd65f0be0, CS_INSN_RETURN, INDIRECT, false },   /* RETAx, RETAxSPPCR */
	{ 0xffc0001f, 0x5500001f, CS_INSN_RETURN, INDIRECT, false },   /* RETAxSPPC */
	{ 0xfffffc1f, 0xd61f0000, CS_INSN_JUMP, INDIRECT, false },     /* BR */
	{ 0xfffff81f, 0xd61f081f, CS_INSN_JUMP, INDIRECT, false },     /* BRAxZ */
	{ 0xfffff800, 0xd71f0800, CS_INSN_JUMP, INDIRECT, false },     /* BRAx */
	{ 0xfffffc1f, 0xd63f0000, CS_INSN_CALL, INDIRECT, false },     /* BLR */
	{ 0xfffff81f, 0xd63f081f, CS_INSN_CALL, INDIRECT, false },     /* BLRAxZ */
	{ 0xfffff800, 0xd73f0800, CS_INSN_CALL, INDIRECT, false },     /* BLRAx */
	{ 0xffffffff, 0xd69f03e0, CS_INSN_ERET, INDIRECT, false },     /* ERET */
	{ 0xfffffbff, 0xd69f0bff, CS_INSN_ERET, INDIRECT, false },     /* ERETAx */
	{ 0xfffff0ff, 0xd50330df, CS_INSN_BARRIER, NO_TARGET, false }, /* ISB */
	{ 0xffffffe0, 0xd5233060, CS_INSN_BARRIER, NO_TARGET, false }, /* TSTART */
	{ 0xffffffdf, 0xd503205f, CS_INSN_WAIT, NO_TARGET, false },    /* WFE, WFI */
	{ 0xffffffc0, 0xd5031000, CS_INSN_WAIT, NO_TARGET, false },    /* WFET, WFIT */
	{ 0xffe0001f, 0xd4000001, CS_INSN_SVC, NO_TARGET, false },     /* SVC */
	{ 0xffe0001e, 0xd4000002, CS_INSN_HVC, NO_TARGET, false },     /* HVC, SMC */
	{},
};

static const struct encoding a32[] = {
	/* The unconditional space. */
	{ 0xfe000000, 0xfa000000, CS_INSN_CALL, A32_TO_T32, false },   /* BLX */
	{ 0xfe500000, 0xf8100000, CS_INSN_ERET, INDIRECT, false },     /* RFE */
	{ 0xfffffff0, 0xf57ff060, CS_INSN_BARRIER, NO_TARGET, false }, /* ISB */
	{ 0xffffffe0, 0xf57ff040, CS_INSN_FENCE, NO_TARGET, false },   /* DSB, DMB */
	{ 0xf0000000, 0xf0000000, CS_INSN_PLAIN, NO_TARGET, false },
	/* The rest, whose condition is in the top four bits. */
	{ 0x0f000000, 0x0a000000, CS_INSN_JUMP, A32_IMM24, false },    /* B */
	{ 0x0f000000, 0x0b000000, CS_INSN_CALL, A32_IMM24, false },    /* BL */
	{ 0x0f000000, 0x0f000000, CS_INSN_SVC, NO_TARGET, false },     /* SVC */
	{ 0x0fffffff, 0x012fff1e, CS_INSN_RETURN, INDIRECT, false },   /* BX LR */
	{ 0x0ff000f0, 0x01200030, CS_INSN_CALL, INDIRECT, false },     /* BLX Rm */
	{ 0x0ff000f0, 0x01200010, CS_INSN_JUMP, INDIRECT, false },     /* BX */
	{ 0x0ff000f0, 0x01200020, CS_INSN_JUMP, INDIRECT, false },     /* BXJ */
	{ 0x0fffffff, 0x0160006e, CS_INSN_ERET, INDIRECT, false },     /* ERET */
	{ 0x0ffffffe, 0x0320f002, CS_INSN_WAIT, NO_TARGET, false },    /* WFE, WFI */
	{ 0x0fff0fff, 0x0e070f95, CS_INSN_BARRIER, NO_TARGET, false }, /* CP15ISB */
	{ 0x0fff0fdf, 0x0e070f9a, CS_INSN_FENCE, NO_TARGET, false },   /* CP15DSB, CP15DMB */
	{ 0x0e508000, 0x08508000, CS_INSN_ERET, INDIRECT, false },     /* LDM {PC}^ */
	{ 0x0e1f8000, 0x081d8000, CS_INSN_RETURN, INDIRECT, false },   /* LDM SP, POP {PC} */
	{ 0x0e1f8000, 0x081b8000, CS_INSN_RETURN, INDIRECT, false },   /* LDM FP, {PC} */
	{ 0x0e108000, 0x08108000, CS_INSN_JUMP, INDIRECT, false },     /* LDM {PC} */
	{ 0x0e5ff000, 0x041df000, CS_INSN_RETURN, INDIRECT, false },   /* LDR PC, [SP] */
	{ 0x0e50f000, 0x0410f000, CS_INSN_JUMP, INDIRECT, false },     /* LDR PC, immediate */
	{ 0x0e50f010, 0x0610f000, CS_INSN_JUMP, INDIRECT, false },     /* LDR PC, register */
	/* What shares the data-processing space and writes no Rd: compares, MSR, multiplies. */
	{ 0x0d800000, 0x01000000, CS_INSN_PLAIN, NO_TARGET, false },
	{ 0x0e000090, 0x00000090, CS_INSN_PLAIN, NO_TARGET, false },
	{ 0x0fffffff, 0x01a0f00e, CS_INSN_RETURN, INDIRECT, false }, /* MOV PC, LR */
	{ 0x0c10f000, 0x0010f000, CS_INSN_ERET, INDIRECT, false },   /* SUBS PC and its kin */
	{ 0x0c10f000, 0x0000f000, CS_INSN_JUMP, INDIRECT, false },   /* ADD PC and its kin */
	{},
};

static const struct encoding t16[] = {
	{ 0xff00, 0xdf00, CS_INSN_SVC, NO_TARGET, false },   /* SVC */
	{ 0xff00, 0xde00, CS_INSN_PLAIN, NO_TARGET, false }, /* UDF */
	{ 0xf000, 0xd000, CS_INSN_JUMP, T16_IMM8, true },    /* B<c> */
	{ 0xf800, 0xe000, CS_INSN_JUMP, T16_IMM11, false },  /* B */
	{ 0xf500, 0xb100, CS_INSN_JUMP, T16_CBZ, true },     /* CBZ, CBNZ */
	{ 0xfff8, 0x4770, CS_INSN_RETURN, INDIRECT, false }, /* BX LR */
	{ 0xff80, 0x4700, CS_INSN_JUMP, INDIRECT, false },   /* BX */
	{ 0xff80, 0x4780, CS_INSN_CALL, INDIRECT, false },   /* BLX Rm */
	{ 0xff00, 0xbd00, CS_INSN_RETURN, INDIRECT, false }, /* POP {PC} */
	{ 0xffff, 0x46f7, CS_INSN_RETURN, INDIRECT, false }, /* MOV PC, LR */
	{ 0xfd87, 0x4487, CS_INSN_JUMP, INDIRECT, false },   /* ADD PC, MOV PC */
	{ 0xffef, 0xbf20, CS_INSN_WAIT, NO_TARGET, false },  /* WFE, WFI */
	{},
};

/* The first halfword is the upper. */
static const struct encoding t32[] = {
	{ 0xfffffff0, 0xf3bf8f60, CS_INSN_BARRIER, NO_TARGET, false }, /* ISB */
	{ 0xffff0fff, 0xee070f95, CS_INSN_BARRIER, NO_TARGET, false }, /* CP15ISB */
	{ 0xffffffe0, 0xf3bf8f40, CS_INSN_FENCE, NO_TARGET, false },   /* DSB, DMB */
	{ 0xffff0fdf, 0xee070f9a, CS_INSN_FENCE, NO_TARGET, false },   /* CP15DSB, CP15DMB */
	{ 0xfffffffe, 0xf3af8002, CS_INSN_WAIT, NO_TARGET, false },    /* WFE, WFI */
	{ 0xfff0d000, 0xf3c08000, CS_INSN_JUMP, INDIRECT, false },     /* BXJ */
	{ 0xfff0d000, 0xf3d08000, CS_INSN_ERET, INDIRECT, false },     /* SUBS PC, LR; ERET */
	{ 0xfb80d000, 0xf3808000, CS_INSN_PLAIN, NO_TARGET, false },   /* other control */
	{ 0xf800d000, 0xf0008000, CS_INSN_JUMP, T32_IMM20, true },     /* B<c> */
	{ 0xf800d000, 0xf0009000, CS_INSN_JUMP, T32_IMM24, false },    /* B */
	{ 0xf800d000, 0xf000d000, CS_INSN_CALL, T32_IMM24, false },    /* BL */
	{ 0xf800d001, 0xf000c000, CS_INSN_CALL, T32_TO_A32, false },   /* BLX */
	{ 0xfff0ffe0, 0xe8d0f000, CS_INSN_JUMP, INDIRECT, false },     /* TBB, TBH */
	{ 0xffd00000, 0xe8100000, CS_INSN_ERET, INDIRECT, false },     /* RFEDB */
	{ 0xffd00000, 0xe9900000, CS_INSN_ERET, INDIRECT, false },     /* RFEIA */
	{ 0xfe5f8000, 0xe81d8000, CS_INSN_RETURN, INDIRECT, false },   /* LDM SP, POP {PC} */
	{ 0xfe508000, 0xe8108000, CS_INSN_JUMP, INDIRECT, false },     /* LDM {PC} */
	{ 0xff7ff000, 0xf85df000, CS_INSN_RETURN, INDIRECT, false },   /* LDR PC, [SP] */
	{ 0xff70f000, 0xf850f000, CS_INSN_JUMP, INDIRECT, false },     /* LDR PC */
	{},
};

static s32 signed_field(u32 op, unsigned int low, unsigned int bits)
{
	return sign_extend64(op >> low, bits - 1);
}

static s32 t32_imm20(u32 op)
{
	u32 high = (op >> 26 & 1) << 2 | (op >> 11 & 1) << 1 | (op >> 13 & 1);

	return 2 * signed_field(high << 17 | (op >> 16 & 0x3f) << 11 | (op & 0x7ff), 0, 20);
}

static s32 t32_imm24(u32 op)
{
	u32 sign = op >> 26 & 1, i1 = (op >> 13 & 1) == sign, i2 = (op >> 11 & 1) == sign;
	u32 high = sign << 2 | i1 << 1 | i2;

	return 2 * signed_field(high << 21 | (op >> 16 & 0x3ff) << 11 | (op & 0x7ff), 0, 24);
}

/* AArch32 counts from the PC as the instruction reads it: 8 ahead in A32, 4 in T32. */
static s32 displacement(enum target target, u32 op, u64 addr)
{
	switch (target) {
	case A64_IMM26:
		return 4 * signed_field(op, 0, 26);
	case A64_IMM19:
		return 4 * signed_field(op, 5, 19);
	case A64_IMM14:
		return 4 * signed_field(op, 5, 14);
	case A64_IMM9:
		return 4 * signed_field(op, 5, 9);
	case A32_IMM24:
		return 8 + 4 * signed_field(op, 0, 24);
	case A32_TO_T32:
		return 8 + 4 * signed_field(op, 0, 24) + (s32)(op >> 23 & 2);
	case T16_IMM8:
		return 4 + 2 * signed_field(op, 0, 8);
	case T16_IMM11:
		return 4 + 2 * signed_field(op, 0, 11);
	case T16_CBZ:
		return 4 + (op >> 3 & 0x40) + (op >> 2 & 0x3e);
	case T32_IMM20:
		return 4 + t32_imm20(op);
	case T32_IMM24:
		return 4 + t32_imm24(op);
	case T32_TO_A32:
		return 4 - (s32)(addr & 2) + t32_imm24(op);
	case NO_TARGET:
	case INDIRECT:
	default:
		return 0;
	}
}

struct cs_insn cs_insn__classify(enum cs_isa isa, const u8 *code, u64 addr)
{
	struct cs_insn insn = { .size = cs_insn__size(isa, code), .target_isa = isa };
	const struct encoding *row;
	u32 op;

	if (isa != CS_ISA_T32) {
		op = get_unaligned_le32(code);
		row = isa == CS_ISA_A64 ? a64 : a32;
	} else if (insn.size == 4) {
		op = (u32)get_unaligned_le16(code) << 16 | get_unaligned_le16(code + 2);
		row = t32;
	} else {
		op = get_unaligned_le16(code);
		row = t16;
	}

	if (isa == CS_ISA_A64 && !A64_BRANCH_CLASS(op)) {
		insn.kind = op >> 16 ? CS_INSN_PLAIN : CS_INSN_UNDEFINED;
		return insn;
	}

	while ((op & row->mask) != row->value)
		row++;

	insn.kind = row->kind;
	insn.indirect = row->target == INDIRECT;
	insn.conditional = row->conditional || (isa == CS_ISA_A32 && op >> 28 < 0xe);
	insn.displacement = displacement(row->target, op, addr);
	if (row->target == A32_TO_T32)
		insn.target_isa = CS_ISA_T32;
	else if (row->target == T32_TO_A32)
		insn.target_isa = CS_ISA_A32;
	return insn;
}
