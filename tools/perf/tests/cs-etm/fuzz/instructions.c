// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/cs-etm/decoder/code.h"
#include <linux/err.h>
#include <linux/kernel.h>
#include <string.h>

struct fuzzed_image {
	struct cs_image image;
	struct fuzz_input bytes;
};

static size_t read_image(const struct cs_image *image, u64 offset, u8 *buf, size_t size)
{
	const struct fuzz_input *bytes = &container_of(image, struct fuzzed_image, image)->bytes;

	offset = min_t(u64, offset, bytes->size);
	size = min_t(u64, size, bytes->size - offset);
	memcpy(buf, bytes->data + offset, size);
	return size;
}

static void check_block(const struct cs_block *block, const u8 *code, unsigned int limit)
{
	unsigned int size = 0;

	for (unsigned int i = 0; i < block->insns; i++) {
		struct cs_insn insn = cs_insn__classify(block->isa, code + size, 0);

		assert(limit || i + 1 == block->insns || !cs_insn__is_branch(&insn));
		size += insn.size;
	}
	assert(size == block->size && size <= (limit ?: CS_BLOCK_MAX_SIZE));
	assert(!memcmp(block->code, code, size));
}

/* Cut the bytes into blocks. The image claims a little more than can be read. */
void fuzz_instructions(struct fuzz_input input)
{
	static const enum cs_isa isas[] = { CS_ISA_A64, CS_ISA_A32, CS_ISA_T32 };
	unsigned int choice = fuzz_input__take(&input, 1), limit = fuzz_input__take(&input, 1);
	unsigned int mode = isas[choice % ARRAY_SIZE(isas)] |
			    (choice & (CS_MODE_WAITS | CS_MODE_FENCES));
	struct fuzzed_image fuzzed = { { .read = read_image, .size = input.size + choice / 32 },
				       input };
	struct cs_code *code = cs_code__new();
	int err = cs_code__add_image(code, &fuzzed.image);

	for (u64 offset = choice >> 3 & 2; !err && offset < fuzzed.image.size;) {
		const struct cs_block *block = cs_code__block(code, &fuzzed.image, offset, mode,
							      limit);

		if (IS_ERR(block))
			break;
		check_block(block, input.data + offset, limit);
		assert(block == cs_code__block(code, &fuzzed.image, offset, mode, limit));
		assert(cs_code__isa_at(code, &fuzzed.image, offset) == block->isa);
		offset += block->size;
	}
	cs_code__delete(code);
}
