/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The code that a trace refers to, cut into blocks. Blocks belong to an image and not to an
 * address, so each instruction is classified once however many processes run it.
 */
#ifndef __CS_ETM_DECODER_CODE_H
#define __CS_ETM_DECODER_CODE_H

#include "insn.h"
#include <stddef.h>

/* The most bytes in a block. Longer straight-line code is a chain of them. */
#define CS_BLOCK_MAX_SIZE 4096
/* Enough for five million blocks. */
#define CS_CODE_MAX_MEMORY (1UL << 30)

/* A stretch of code that never changes. Embed it, and register it with cs_code__add_image(). */
struct cs_image {
	/* Copy up to @size bytes from @offset. Returns how many; short means unreadable. */
	size_t (*read)(const struct cs_image *image, u64 offset, u8 *buf, size_t size);
	u64 size;
	/*
	 * Its place in a flat space that holds all images, in the order of their adding. Never 0.
	 */
	u64 base;
};

/* Instructions in a row, of which only the last may take an atom. */
struct cs_block {
	/* The blocks after an N and after an E atom, once a step has gone that way. */
	struct cs_block *next[2];
	/* Where it is in the flat space: its image's base, and its offset in that. */
	u64 flat_addr;
	/* For the decoder's user. */
	union {
		void *note;
		u64 counts[2];
	};
	struct cs_insn last;
	u16 size;
	u16 insns;
	/* As it was asked for. */
	u16 limit;
	u8 isa; /* enum cs_isa */
	bool takes_atom;
	u8 code[];
};

/* The cache of blocks, for any number of decoders on one thread. Blocks live as long as it does. */
struct cs_code;

struct cs_code *cs_code__new(void);
void cs_code__delete(struct cs_code *code);

/* Returns 0, or -E2BIG when the images add up to more than 2^56 bytes. */
int cs_code__add_image(struct cs_code *code, struct cs_image *image);

/* How code is cut into blocks: an enum cs_isa, with a flag for each kind that takes an atom too. */
#define CS_MODE_ISA    3
#define CS_MODE_WAITS  4
#define CS_MODE_FENCES 8

static inline u64 cs_code__key(u64 flat_addr, unsigned int mode)
{
	return flat_addr << 4 | mode;
}

/*
 * The block at @offset. It ends with the first instruction that takes an atom or is undefined;
 * failing that, where the readable code ends or within CS_BLOCK_MAX_SIZE. If @limit is not 0, it is
 * instead the whole instructions within @limit bytes, whatever they are.
 *
 * Returns ERR_PTR(-ENOENT) if no instruction can be read there, ERR_PTR(-E2BIG) beyond
 * CS_CODE_MAX_MEMORY, or ERR_PTR(-ENOMEM).
 */
struct cs_block *cs_code__block(struct cs_code *code, const struct cs_image *image, u64 offset,
				unsigned int mode, unsigned int limit);

bool cs_code__has_aarch32(const struct cs_code *code);

/* That of the newest A32 or T32 block with an instruction at @offset, and otherwise A64. */
enum cs_isa cs_code__isa_at(const struct cs_code *code, const struct cs_image *image, u64 offset);

struct cs_runs *cs_code__runs(struct cs_code *code);

#endif /* __CS_ETM_DECODER_CODE_H */
