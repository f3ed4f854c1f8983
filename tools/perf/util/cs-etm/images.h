/* SPDX-License-Identifier: GPL-2.0 */
/* perf's maps and dsos, as images for the decoder. */
#ifndef __CS_ETM_IMAGES_H
#define __CS_ETM_IMAGES_H

#include "array.h"
#include "decoder/space.h"

struct build_id;
struct cs_module;
struct dso;
struct hashmap;
struct machine;
struct map;
struct thread;

struct cs_dso_image {
	struct cs_image image;
	struct dso *dso;
	struct machine *machine;
	u64 file_offset;
	/* The first map that had it, and where it was then. */
	struct map *map;
	u64 start;
	/* A module is linked for where it is, and read from that instead. */
	u64 module_base;
	struct cs_module *module;
	/* Why the file cannot be the code that ran; NULL if it can. */
	const char *problem;
};

struct cs_images {
	struct cs_code *code;
	/* In the order of their bases. */
	CS_ARRAY(struct cs_dso_image *) list;
	struct hashmap *known;
	/* The trace is decoded without code, so a file that cannot be used needs no warning. */
	bool optional;
};

/* Returns 0 or -ENOMEM. */
int cs_images__init(struct cs_images *images);
void cs_images__exit(struct cs_images *images);

/*
 * Put in @space what @thread has mapped at @addr in @cpumode, readable or not. Returns 0, -ENOENT
 * if that is nothing or anonymous memory, or another negative errno.
 */
int cs_images__map(struct cs_images *images, struct cs_space *space, struct thread *thread,
		   u8 cpumode, u64 addr);

/* The place in the list of the image that has @flat_addr, which one must. */
size_t cs_images__index(const struct cs_images *images, u64 flat_addr);

/* What to do about its problem. */
const char *cs_dso_image__advice(const struct cs_dso_image *file);

/* The name of the file behind one of our images. */
const char *cs_image__name(const struct cs_image *image);

/* As filename__read_build_id(), for a file that is open. */
int fd__read_build_id(int fd, struct build_id *id);

/* The lowest address that may be kernel code, which can be a module's. It loads no symbols. */
u64 cs_images__kernel_floor(struct machine *machine);

#endif /* __CS_ETM_IMAGES_H */
