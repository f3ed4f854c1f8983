/* SPDX-License-Identifier: GPL-2.0 */
/* Code with names in it, as the assembler and the program generator make it. */
#ifndef __CS_ETM_SYNTH_IMAGE_H
#define __CS_ETM_SYNTH_IMAGE_H

#include "../board/bytes.h"
#include <linux/types.h>
#include <stdbool.h>

#define SYNTH_NAME_SIZE 32

struct synth_label {
	/* One that starts with a dot is local: it gets no symbol. */
	char name[SYNTH_NAME_SIZE];
	/* With bit 0 set for T32. */
	u64 addr;
};

struct synth_image {
	u64 addr;
	struct bytes code;
	/* An array of struct synth_label, in the order of their addresses. */
	struct bytes labels;
};

static inline const struct synth_label *synth_image__labels(const struct synth_image *image,
							    size_t *count)
{
	*count = image->labels.size / sizeof(struct synth_label);
	return (const void *)image->labels.data;
}

static inline void synth_image__exit(struct synth_image *image)
{
	bytes__exit(&image->code);
	bytes__exit(&image->labels);
}

#endif /* __CS_ETM_SYNTH_IMAGE_H */
