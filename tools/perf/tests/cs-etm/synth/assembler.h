/* SPDX-License-Identifier: GPL-2.0 */
/* Enough of A64, A32 and T32 to write control flow. Documentation/testing.md has the syntax. */
#ifndef __CS_ETM_SYNTH_ASSEMBLER_H
#define __CS_ETM_SYNTH_ASSEMBLER_H

#include "image.h"
#include "util/cs-etm/decoder/insn.h"
#include "words.h"

#define ASSEMBLER_MAX_IMAGES 16

/* Zero it. Labels are shared by all of its images, and the newest of a name wins. */
struct assembler {
	struct synth_image images[ASSEMBLER_MAX_IMAGES];
	int nr_images;
	/* Private. */
	enum cs_isa isa;
	struct bytes fixups;
};

void assembler__exit(struct assembler *as);

/* Begin an image of A64 code at @addr. Returns its index, or -1 if there are too many. */
int assembler__begin(struct assembler *as, u64 addr);

/* Add the rest of @words to the newest image. */
void assembler__add(struct assembler *as, struct words *words);

/* Give the newest image's branches their targets. Returns 0, or -1 after a message. */
int assembler__link(struct assembler *as);

/* The value of @text: a label, label+offset or an address, with numbers in hexadecimal. */
u64 assembler__address(const struct assembler *as, struct words *words, const char *text);

#endif /* __CS_ETM_SYNTH_ASSEMBLER_H */
