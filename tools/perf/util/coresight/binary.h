/* SPDX-License-Identifier: GPL-2.0 */
/* A program, a library or the kernel, with what ran in it. Addresses are those of its ELF file. */
#ifndef __CORESIGHT_BINARY_H
#define __CORESIGHT_BINARY_H

#include "pairs.h"
#include "util/build-id.h"
#include <gelf.h>

struct cs_dso_image;

/* In a pair: an address in another binary, or one that is not known. */
#define BINARY_OUTSIDE UINT64_MAX

enum binary_list {
	/* The first and the last instruction of each run with no taken branch within it. */
	BINARY_RANGES,
	/* Those that were entered by a return. They are not in the first list. */
	BINARY_REENTERED_RANGES,
	/* Taken branches, but not exceptions or returns from them. */
	BINARY_BRANCHES,
	/* If asked for: where blocks start, and their sizes. */
	BINARY_BLOCKS,
	BINARY_NR_LISTS,
};

struct binary {
	/* As the recording has them. */
	char *name;
	struct build_id build_id;
	/* NULL if the file is raw code, whose addresses are then offsets. */
	Elf *elf;
	GElf_Ehdr header;
	/* Those of type PT_LOAD. There is at least one. */
	CS_ARRAY(GElf_Phdr) segments;
	/* Where some of it ran, less its own addresses. */
	u64 load_bias;
	/* A separate file with its DWARF, if that was asked for and perf found one. */
	char *debug_path;
	/* Sorted, once decoding has ended. */
	struct pairs lists[BINARY_NR_LISTS];

	/* Private. */
	int fd;
};

struct binaries {
	CS_ARRAY(struct binary *) list;
	/* The user sets it. */
	bool with_debug_files;
};

/* How the flat addresses of one image become those of a binary. */
struct binary_view {
	/* NULL if the image is left out. */
	struct binary *binary;
	u64 bias;
	/* If set, the sum is an offset in the file, and otherwise an address. */
	bool by_offset;
};

/* Find or add the binary behind @image. One that cannot be served is left out, with a warning. */
int binaries__view(struct binaries *binaries, const struct cs_dso_image *image,
		   struct binary_view *view);

/* Sort their lists, and drop those in which nothing ran. */
int binaries__sort(struct binaries *binaries);
void binaries__exit(struct binaries *binaries);

/* BINARY_OUTSIDE if it is in no segment. */
u64 binary_view__address(const struct binary_view *view, u64 flat_addr);

/* The segment that has @addr in its file, or NULL. */
const GElf_Phdr *binary__segment(const struct binary *binary, u64 addr);

#endif /* __CORESIGHT_BINARY_H */
