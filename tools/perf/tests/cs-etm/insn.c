// SPDX-License-Identifier: GPL-2.0
#include "util/cs-etm/decoder/insn.h"
#include "suites.h"
#include <linux/kernel.h>

enum {
	INDIRECT = 1 << 0,
	COND = 1 << 1,
	/* A direct branch between A32 and T32. */
	EXCHANGE = 1 << 2,
	/* The instruction is at an address that is not a multiple of four. */
	UNALIGNED = 1 << 3,
};

struct example {
	const char *text;
	/* For wide T32, with the first halfword in the high half. */
	u32 opcode;
	enum cs_insn_kind kind;
	unsigned int flags;
	s32 displacement;
};

static const struct example a64[] = {
	{ "b", 0x14000002, CS_INSN_JUMP, 0, 8 },
	{ "b, furthest on", 0x15ffffff, CS_INSN_JUMP, 0, (1 << 27) - 4 },
	{ "b, furthest back", 0x16000000, CS_INSN_JUMP, 0, -(1 << 27) },
	{ "bl", 0x97ffffff, CS_INSN_CALL, 0, -4 },
	{ "b.eq", 0x54000040, CS_INSN_JUMP, COND, 8 },
	{ "b.le, furthest back", 0x5480000d, CS_INSN_JUMP, COND, -(1 << 20) },
	{ "bc.ne", 0x54ffffd1, CS_INSN_JUMP, COND, -8 },
	{ "cbz w", 0x34000061, CS_INSN_JUMP, COND, 12 },
	{ "cbnz x", 0xb5ffffe1, CS_INSN_JUMP, COND, -4 },
	{ "tbz", 0x36f80041, CS_INSN_JUMP, COND, 8 },
	{ "tbnz, furthest back", 0xb7040001, CS_INSN_JUMP, COND, -(1 << 15) },

	{ "cbgt w, w", 0x74020041, CS_INSN_JUMP, COND, 8 },
	{ "cbne x, x", 0xf4e23fe1, CS_INSN_JUMP, COND, -4 },
	{ "cbhi x, #imm, furthest on", 0xf55f9fe1, CS_INSN_JUMP, COND, 1020 },
	{ "cblt w, #imm, furthest back", 0x7520a001, CS_INSN_JUMP, COND, -1024 },
	{ "cbbeq", 0x74c28061, CS_INSN_JUMP, COND, 12 },
	{ "cbhhs", 0x7462ffc1, CS_INSN_JUMP, COND, -8 },

	{ "br", 0xd61f0220, CS_INSN_JUMP, INDIRECT, 0 },
	{ "br x30", 0xd61f03c0, CS_INSN_JUMP, INDIRECT, 0 },
	{ "blr", 0xd63f0020, CS_INSN_CALL, INDIRECT, 0 },
	{ "ret", 0xd65f03c0, CS_INSN_RETURN, INDIRECT, 0 },
	{ "ret x1", 0xd65f0020, CS_INSN_RETURN, INDIRECT, 0 },
	{ "eret", 0xd69f03e0, CS_INSN_ERET, INDIRECT, 0 },
	{ "braa", 0xd71f0822, CS_INSN_JUMP, INDIRECT, 0 },
	{ "brab", 0xd71f0c22, CS_INSN_JUMP, INDIRECT, 0 },
	{ "braaz", 0xd61f083f, CS_INSN_JUMP, INDIRECT, 0 },
	{ "brabz", 0xd61f0c3f, CS_INSN_JUMP, INDIRECT, 0 },
	{ "blraa", 0xd73f0822, CS_INSN_CALL, INDIRECT, 0 },
	{ "blrab", 0xd73f0c22, CS_INSN_CALL, INDIRECT, 0 },
	{ "blraaz", 0xd63f083f, CS_INSN_CALL, INDIRECT, 0 },
	{ "blrabz", 0xd63f0c3f, CS_INSN_CALL, INDIRECT, 0 },
	{ "retaa", 0xd65f0bff, CS_INSN_RETURN, INDIRECT, 0 },
	{ "retab", 0xd65f0fff, CS_INSN_RETURN, INDIRECT, 0 },
	{ "eretaa", 0xd69f0bff, CS_INSN_ERET, INDIRECT, 0 },
	{ "eretab", 0xd69f0fff, CS_INSN_ERET, INDIRECT, 0 },
	{ "retaasppc", 0x5500005f, CS_INSN_RETURN, INDIRECT, 0 },
	{ "retabsppc", 0x553fffff, CS_INSN_RETURN, INDIRECT, 0 },
	{ "retaasppcr", 0xd65f0be2, CS_INSN_RETURN, INDIRECT, 0 },
	{ "retabsppcr", 0xd65f0fe2, CS_INSN_RETURN, INDIRECT, 0 },

	{ "isb", 0xd5033fdf, CS_INSN_BARRIER, 0, 0 },
	{ "tstart", 0xd5233063, CS_INSN_BARRIER, 0, 0 },
	{ "wfe", 0xd503205f, CS_INSN_WAIT, 0, 0 },
	{ "wfi", 0xd503207f, CS_INSN_WAIT, 0, 0 },
	{ "wfet", 0xd5031005, CS_INSN_WAIT, 0, 0 },
	{ "wfit", 0xd5031025, CS_INSN_WAIT, 0, 0 },
	{ "svc", 0xd4000021, CS_INSN_SVC, 0, 0 },
	{ "udf", 0x00000000, CS_INSN_UNDEFINED, 0, 0 },

	{ "nop", 0xd503201f, CS_INSN_PLAIN, 0, 0 },
	{ "yield", 0xd503203f, CS_INSN_PLAIN, 0, 0 },
	{ "sev", 0xd503209f, CS_INSN_PLAIN, 0, 0 },
	{ "bti c", 0xd503245f, CS_INSN_PLAIN, 0, 0 },
	{ "paciasp", 0xd503233f, CS_INSN_PLAIN, 0, 0 },
	{ "autiasppc", 0xf380005f, CS_INSN_PLAIN, 0, 0 },
	{ "dsb sy", 0xd5033f9f, CS_INSN_PLAIN, 0, 0 },
	{ "dmb ish", 0xd5033bbf, CS_INSN_PLAIN, 0, 0 },
	{ "tcommit", 0xd503307f, CS_INSN_PLAIN, 0, 0 },
	{ "ttest", 0xd5233163, CS_INSN_PLAIN, 0, 0 },
	{ "mrs", 0xd53bd040, CS_INSN_PLAIN, 0, 0 },
	{ "adr", 0x10000040, CS_INSN_PLAIN, 0, 0 },
	{ "ldr, literal", 0x58000040, CS_INSN_PLAIN, 0, 0 },
};

static const struct example a32[] = {
	{ "b", 0xea000000, CS_INSN_JUMP, 0, 8 },
	{ "bne", 0x1afffffd, CS_INSN_JUMP, COND, -4 },
	{ "bl", 0xeb000010, CS_INSN_CALL, 0, 72 },
	{ "bleq, furthest back", 0x0b800000, CS_INSN_CALL, COND, 8 - (1 << 25) },
	{ "blx label", 0xfa000001, CS_INSN_CALL, EXCHANGE, 12 },
	{ "blx label, to a halfword", 0xfb000001, CS_INSN_CALL, EXCHANGE, 14 },
	{ "bx r3", 0xe12fff13, CS_INSN_JUMP, INDIRECT, 0 },
	{ "bxj r3", 0xe12fff23, CS_INSN_JUMP, INDIRECT, 0 },
	{ "blx r3", 0xe12fff33, CS_INSN_CALL, INDIRECT, 0 },
	{ "bx lr", 0xe12fff1e, CS_INSN_RETURN, INDIRECT, 0 },
	{ "bxeq lr", 0x012fff1e, CS_INSN_RETURN, INDIRECT | COND, 0 },
	{ "mov pc, lr", 0xe1a0f00e, CS_INSN_RETURN, INDIRECT, 0 },
	{ "pop {r4, pc}", 0xe8bd8010, CS_INSN_RETURN, INDIRECT, 0 },
	{ "pop {pc}", 0xe49df004, CS_INSN_RETURN, INDIRECT, 0 },
	{ "mov pc, r2", 0xe1a0f002, CS_INSN_JUMP, INDIRECT, 0 },
	{ "addls pc, pc, r0, lsl #2", 0x908ff100, CS_INSN_JUMP, INDIRECT | COND, 0 },
	{ "ldr pc, [ip, #8]!", 0xe5bcf008, CS_INSN_JUMP, INDIRECT, 0 },
	{ "ldr pc, [r1, r0, lsl #2]", 0xe791f100, CS_INSN_JUMP, INDIRECT, 0 },
	{ "ldm r0, {r1, pc}", 0xe8908002, CS_INSN_JUMP, INDIRECT, 0 },
	{ "eret", 0xe160006e, CS_INSN_ERET, INDIRECT, 0 },
	{ "movs pc, lr", 0xe1b0f00e, CS_INSN_ERET, INDIRECT, 0 },
	{ "subs pc, lr, #4", 0xe25ef004, CS_INSN_ERET, INDIRECT, 0 },
	{ "rfeia sp!", 0xf8bd0a00, CS_INSN_ERET, INDIRECT, 0 },
	{ "isb", 0xf57ff06f, CS_INSN_BARRIER, 0, 0 },
	{ "wfi", 0xe320f003, CS_INSN_WAIT, 0, 0 },
	{ "wfe", 0xe320f002, CS_INSN_WAIT, 0, 0 },
	{ "svc", 0xef000000, CS_INSN_SVC, 0, 0 },
	{ "nop", 0xe320f000, CS_INSN_PLAIN, 0, 0 },
	{ "msr cpsr_c, r0", 0xe121f000, CS_INSN_PLAIN, 0, 0 },
	{ "pld [r0]", 0xf5d0f000, CS_INSN_PLAIN, 0, 0 },
	{ "sdiv r0, r1, r2", 0xe710f211, CS_INSN_PLAIN, 0, 0 },
	{ "push {r4, pc}", 0xe92d8010, CS_INSN_PLAIN, 0, 0 },
	{ "ldr r0, [pc]", 0xe59f0000, CS_INSN_PLAIN, 0, 0 },
	{ "dmb ish", 0xf57ff05b, CS_INSN_FENCE, 0, 0 },
	{ "dsb sy", 0xf57ff04f, CS_INSN_FENCE, 0, 0 },
	{ "mcr p15, 0, r3, c7, c10, 5", 0xee073fba, CS_INSN_FENCE, 0, 0 },
	{ "clrex", 0xf57ff01f, CS_INSN_PLAIN, 0, 0 },
};

static const struct example t32[] = {
	{ "b", 0xe7fe, CS_INSN_JUMP, 0, 0 },
	{ "beq", 0xd080, CS_INSN_JUMP, COND, -252 },
	{ "cbz", 0xb108, CS_INSN_JUMP, COND, 6 },
	{ "cbnz, furthest", 0xbbf8, CS_INSN_JUMP, COND, 130 },
	{ "b.w", 0xf000b802, CS_INSN_JUMP, 0, 8 },
	{ "b.w, furthest back", 0xf4009000, CS_INSN_JUMP, 0, 4 - (1 << 24) },
	{ "bne.w", 0xf47faffc, CS_INSN_JUMP, COND, -4 },
	{ "beq.w, with J1", 0xf000a000, CS_INSN_JUMP, COND, 4 + (1 << 18) },
	{ "bl", 0xf7fffffc, CS_INSN_CALL, 0, -4 },
	{ "blx label", 0xf000e802, CS_INSN_CALL, EXCHANGE, 8 },
	{ "blx label, from a halfword", 0xf000e802, CS_INSN_CALL, EXCHANGE | UNALIGNED, 6 },
	{ "bx r3", 0x4718, CS_INSN_JUMP, INDIRECT, 0 },
	{ "blx r3", 0x4798, CS_INSN_CALL, INDIRECT, 0 },
	{ "bx lr", 0x4770, CS_INSN_RETURN, INDIRECT, 0 },
	{ "mov pc, lr", 0x46f7, CS_INSN_RETURN, INDIRECT, 0 },
	{ "pop {r4, pc}", 0xbd10, CS_INSN_RETURN, INDIRECT, 0 },
	{ "pop.w {r8, pc}", 0xe8bd8100, CS_INSN_RETURN, INDIRECT, 0 },
	{ "ldr.w pc, [sp], #4", 0xf85dfb04, CS_INSN_RETURN, INDIRECT, 0 },
	{ "mov pc, r2", 0x4697, CS_INSN_JUMP, INDIRECT, 0 },
	{ "add pc, r2", 0x4497, CS_INSN_JUMP, INDIRECT, 0 },
	{ "tbb", 0xe8dff001, CS_INSN_JUMP, INDIRECT, 0 },
	{ "tbh", 0xe8dff011, CS_INSN_JUMP, INDIRECT, 0 },
	{ "ldr.w pc, [ip]", 0xf8dcf000, CS_INSN_JUMP, INDIRECT, 0 },
	{ "ldmdb r0, {r1, pc}", 0xe9108002, CS_INSN_JUMP, INDIRECT, 0 },
	{ "subs pc, lr, #4", 0xf3de8f04, CS_INSN_ERET, INDIRECT, 0 },
	{ "rfeia sp!", 0xe9bdc000, CS_INSN_ERET, INDIRECT, 0 },
	{ "isb", 0xf3bf8f6f, CS_INSN_BARRIER, 0, 0 },
	{ "wfi", 0xbf30, CS_INSN_WAIT, 0, 0 },
	{ "wfe.w", 0xf3af8002, CS_INSN_WAIT, 0, 0 },
	{ "svc", 0xdf00, CS_INSN_SVC, 0, 0 },
	{ "it eq", 0xbf08, CS_INSN_PLAIN, 0, 0 },
	{ "pop {r4}", 0xbc10, CS_INSN_PLAIN, 0, 0 },
	{ "nop.w", 0xf3af8000, CS_INSN_PLAIN, 0, 0 },
	{ "pld [r0]", 0xf890f000, CS_INSN_PLAIN, 0, 0 },
	{ "dmb ish", 0xf3bf8f5b, CS_INSN_FENCE, 0, 0 },
	{ "dsb sy", 0xf3bf8f4f, CS_INSN_FENCE, 0, 0 },
	{ "mcr p15, 0, r3, c7, c10, 4", 0xee073f9a, CS_INSN_FENCE, 0, 0 },
	{ "clrex", 0xf3bf8f2f, CS_INSN_PLAIN, 0, 0 },
};

static bool classified(enum cs_isa isa, const struct example *e)
{
	bool narrow = isa == CS_ISA_T32 && e->opcode <= 0xffff;
	u32 word = isa == CS_ISA_T32 && !narrow ? e->opcode << 16 | e->opcode >> 16 : e->opcode;
	const u8 code[] = { word, word >> 8, word >> 16, word >> 24 };
	struct cs_insn insn = cs_insn__classify(isa, code, e->flags & UNALIGNED ? 0x1002 : 0x1000);
	enum cs_isa other = isa == CS_ISA_T32 ? CS_ISA_A32 : CS_ISA_T32;

	if (insn.kind != e->kind || insn.size != (narrow ? 2 : 4))
		return false;
	if (!cs_insn__is_branch(&insn))
		return true;
	if (insn.indirect != !!(e->flags & INDIRECT) || insn.conditional != !!(e->flags & COND))
		return false;
	return insn.indirect || (insn.displacement == e->displacement &&
				 insn.target_isa == (e->flags & EXCHANGE ? other : isa));
}

static int check(enum cs_isa isa, const struct example *examples, size_t count)
{
	int result = TEST_OK;

	for (size_t i = 0; i < count; i++) {
		if (!classified(isa, &examples[i])) {
			pr_debug("wrong: %s (%08x)\n", examples[i].text, examples[i].opcode);
			result = TEST_FAIL;
		}
	}
	return result;
}

static int test__a64(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check(CS_ISA_A64, a64, ARRAY_SIZE(a64));
}

static int test__a32(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check(CS_ISA_A32, a32, ARRAY_SIZE(a32));
}

static int test__t32(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return check(CS_ISA_T32, t32, ARRAY_SIZE(t32));
}

static struct test_case insn_tests[] = {
	TEST_CASE("A64", a64),
	TEST_CASE("A32", a32),
	TEST_CASE("T32", t32),
	{ .name = NULL },
};

struct test_suite suite__cs_etm_insn = {
	.desc = "CoreSight instruction classes",
	.test_cases = insn_tests,
};
