/* SPDX-License-Identifier: GPL-2.0 */
/* An arm64 kernel module's code as the kernel loads it, rebuilt from its .ko file. */
#ifndef __CS_ETM_MODULE_H
#define __CS_ETM_MODULE_H

#include <linux/types.h>
#include <stddef.h>

struct machine;
struct map;

struct cs_module;

/*
 * Lay out the code of the module at @map, and link its calls. It also corrects @map's offset, so
 * that symbols agree. Returns NULL if the map's file is no such module, or ERR_PTR(-ENOMEM).
 */
struct cs_module *cs_module__load(struct map *map, struct machine *machine);
void cs_module__delete(struct cs_module *module);

/* As struct cs_image's read(). It stops at anything that the file does not determine. */
size_t cs_module__read(const struct cs_module *module, u64 offset, u8 *buf, size_t size);

#endif /* __CS_ETM_MODULE_H */
