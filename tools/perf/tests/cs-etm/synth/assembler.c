// SPDX-License-Identifier: GPL-2.0
#include "assembler.h"
#include <linux/kernel.h>
#include <linux/string.h>
#include <string.h>

#define MAX_GAP (1 << 24)

/* Where a branch keeps its displacement. */
enum field {
	NO_TARGET,
	A64_IMM26,
	A64_IMM19,
	A32_IMM24,
	T32_IMM8,
	T32_IMM11,
	T32_IMM22,
};

struct mnemonic {
	const char *name;
	enum cs_isa isa;
	u32 opcode;
	enum field field;
};

static const struct mnemonic mnemonics[] = {
	{ "nop", CS_ISA_A64, 0xd503201f, NO_TARGET },
	{ "ldr", CS_ISA_A64, 0xf9400020, NO_TARGET },
	{ "mrs", CS_ISA_A64, 0xd5380000, NO_TARGET },
	{ "svc", CS_ISA_A64, 0xd4000001, NO_TARGET },
	{ "udf", CS_ISA_A64, 0x00000000, NO_TARGET },
	{ "isb", CS_ISA_A64, 0xd5033fdf, NO_TARGET },
	{ "wfi", CS_ISA_A64, 0xd503207f, NO_TARGET },
	{ "tstart", CS_ISA_A64, 0xd5233060, NO_TARGET },
	{ "b", CS_ISA_A64, 0x14000000, A64_IMM26 },
	{ "bl", CS_ISA_A64, 0x94000000, A64_IMM26 },
	{ "b.ne", CS_ISA_A64, 0x54000001, A64_IMM19 },
	{ "cbz", CS_ISA_A64, 0xb4000000, A64_IMM19 },
	{ "br", CS_ISA_A64, 0xd61f0020, NO_TARGET },
	{ "blr", CS_ISA_A64, 0xd63f0020, NO_TARGET },
	{ "ret", CS_ISA_A64, 0xd65f03c0, NO_TARGET },
	{ "eret", CS_ISA_A64, 0xd69f03e0, NO_TARGET },

	{ "nop", CS_ISA_A32, 0xe320f000, NO_TARGET },
	{ "svc", CS_ISA_A32, 0xef000000, NO_TARGET },
	{ "b", CS_ISA_A32, 0xea000000, A32_IMM24 },
	{ "bl", CS_ISA_A32, 0xeb000000, A32_IMM24 },
	{ "b.ne", CS_ISA_A32, 0x1a000000, A32_IMM24 },
	{ "br", CS_ISA_A32, 0xe12fff11, NO_TARGET },
	{ "blr", CS_ISA_A32, 0xe12fff31, NO_TARGET },
	{ "ret", CS_ISA_A32, 0xe12fff1e, NO_TARGET },

	/* A wide instruction has its first halfword in the high half. */
	{ "nop", CS_ISA_T32, 0xbf00, NO_TARGET },
	{ "nop.w", CS_ISA_T32, 0xf3af8000, NO_TARGET },
	{ "svc", CS_ISA_T32, 0xdf00, NO_TARGET },
	{ "b", CS_ISA_T32, 0xe000, T32_IMM11 },
	{ "bl", CS_ISA_T32, 0xf000f800, T32_IMM22 },
	{ "b.ne", CS_ISA_T32, 0xd100, T32_IMM8 },
	{ "br", CS_ISA_T32, 0x4708, NO_TARGET },
	{ "blr", CS_ISA_T32, 0x4788, NO_TARGET },
	{ "ret", CS_ISA_T32, 0x4770, NO_TARGET },
};

/* A branch that waits for its target, which may be a label further on. */
struct fixup {
	const struct mnemonic *mnemonic;
	size_t offset;
	char target[SYNTH_NAME_SIZE];
};

static struct synth_image *newest(struct assembler *as)
{
	return &as->images[as->nr_images - 1];
}

void assembler__exit(struct assembler *as)
{
	for (int i = 0; i < as->nr_images; i++)
		synth_image__exit(&as->images[i]);
	bytes__exit(&as->fixups);
}

int assembler__begin(struct assembler *as, u64 addr)
{
	if (as->nr_images == ASSEMBLER_MAX_IMAGES)
		return -1;

	as->images[as->nr_images].addr = addr;
	as->isa = CS_ISA_A64;
	return as->nr_images++;
}

u64 assembler__address(const struct assembler *as, struct words *words, const char *text)
{
	size_t length = strcspn(text, "+"), count;
	u64 offset = text[length] ? words__parse(words, text + length + 1, 16) : 0;

	for (int i = as->nr_images - 1; i >= 0; i--) {
		const struct synth_label *labels = synth_image__labels(&as->images[i], &count);

		while (count--) {
			const char *name = labels[count].name;

			if (strlen(name) == length && !strncmp(name, text, length))
				return labels[count].addr + offset;
		}
	}
	return words__parse(words, text, 16);
}

/* Instructions are stored as two halfwords, and a narrow one as one. Returns the size. */
static size_t store(u8 *code, enum cs_isa isa, u32 opcode)
{
	size_t size = isa == CS_ISA_T32 && opcode <= 0xffff ? 2 : 4;

	if (isa == CS_ISA_T32 && size == 4)
		opcode = opcode << 16 | opcode >> 16;
	for (size_t i = 0; i < size; i++)
		code[i] = opcode >> 8 * i;
	return size;
}

static void add_opcode(struct assembler *as, u32 opcode)
{
	u8 code[4];

	bytes__append(&newest(as)->code, code, store(code, as->isa, opcode));
}

static void copy_name(struct words *words, char *name, const char *text, size_t length)
{
	if (length < SYNTH_NAME_SIZE)
		memcpy(name, text, length);
	else
		words__fail(words, "\"%s\" is too long", text);
}

static void add_label(struct assembler *as, struct words *words, const char *word)
{
	struct synth_image *image = newest(as);
	struct synth_label label = {
		.addr = image->addr + image->code.size + (as->isa == CS_ISA_T32),
	};

	copy_name(words, label.name, word, strlen(word) - 1);
	bytes__append(&image->labels, &label, sizeof(label));
}

static void add_instruction(struct assembler *as, struct words *words, const char *word)
{
	size_t length = strcspn(word, "*");
	u64 times = word[length] ? words__parse(words, word + length + 1, 10) : 1;
	const struct mnemonic *m = mnemonics;

	while (m->isa != as->isa || strlen(m->name) != length ||
	       strncmp(m->name, word, length) != 0) {
		if (++m == mnemonics + ARRAY_SIZE(mnemonics)) {
			words__fail(words, "no instruction \"%s\"", word);
			return;
		}
	}

	if (m->field != NO_TARGET) {
		struct fixup fixup = { .mnemonic = m, .offset = newest(as)->code.size };
		const char *target = words__take(words);

		copy_name(words, fixup.target, target, strlen(target));
		bytes__append(&as->fixups, &fixup, sizeof(fixup));
		if (times != 1)
			words__fail(words, "a direct branch cannot be repeated");
	}
	while (times--)
		add_opcode(as, m->opcode);
}

static void skip_to(struct synth_image *image, struct words *words)
{
	u64 gap = words__parse(words, words__take(words), 16) - image->addr - image->code.size;

	if (gap > MAX_GAP)
		words__fail(words, ".org goes back, or too far");
	else
		bytes__put_le(&image->code, 0, gap);
}

static void set_isa(struct assembler *as, enum cs_isa isa)
{
	bytes__align(&newest(as)->code, 4);
	as->isa = isa;
}

void assembler__add(struct assembler *as, struct words *words)
{
	if (!as->nr_images) {
		words__fail(words, "code needs an image");
		return;
	}

	while (words__left(words)) {
		const char *word = words__take(words);

		if (word[strlen(word) - 1] == ':')
			add_label(as, words, word);
		else if (!strcmp(word, ".a64"))
			set_isa(as, CS_ISA_A64);
		else if (!strcmp(word, ".a32"))
			set_isa(as, CS_ISA_A32);
		else if (!strcmp(word, ".t32"))
			set_isa(as, CS_ISA_T32);
		else if (!strcmp(word, ".inst"))
			add_opcode(as, words__parse(words, words__take(words), 16));
		else if (!strcmp(word, ".org"))
			skip_to(newest(as), words);
		else
			add_instruction(as, words, word);
	}
}

static u32 encode_target(struct words *words, enum field field, s64 displacement)
{
	/* @bias is how far ahead of the branch the PC reads. */
	static const struct {
		u8 bias, scale, bits, position;
	} layouts[] = {
		[A64_IMM26] = { 0, 2, 26, 0 }, [A64_IMM19] = { 0, 2, 19, 5 },
		[A32_IMM24] = { 8, 2, 24, 0 }, [T32_IMM8] = { 4, 1, 8, 0 },
		[T32_IMM11] = { 4, 1, 11, 0 }, [T32_IMM22] = { 4, 1, 22, 0 },
	};
	s64 value = (displacement - layouts[field].bias) >> layouts[field].scale;
	s64 range = 1LL << layouts[field].bits;

	if (value < -range / 2 || value >= range / 2)
		words__fail(words, "the target is out of range");

	value &= range - 1;
	if (field == T32_IMM22)
		return (value >> 11) << 16 | (value & 0x7ff);
	return value << layouts[field].position;
}

int assembler__link(struct assembler *as)
{
	const struct fixup *fixup = (const void *)as->fixups.data;

	for (; as->fixups.size; as->fixups.size -= sizeof(*fixup), fixup++) {
		const struct mnemonic *m = fixup->mnemonic;
		struct synth_image *image = newest(as);
		struct words words;
		u64 target;
		u32 field;

		words__init(&words, fixup->target);
		target = assembler__address(as, &words, words__take(&words)) & ~1ULL;
		field = encode_target(&words, m->field, target - image->addr - fixup->offset);
		store(image->code.data + fixup->offset, m->isa, m->opcode | field);
		if (words__finish(&words))
			return -1;
	}
	return 0;
}
