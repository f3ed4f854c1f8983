/* SPDX-License-Identifier: GPL-2.0 */
/* A snapshot's dumps of memory, as ELF files in the build-id cache that a recording maps. */
#ifndef __CORESIGHT_MEMORY_H
#define __CORESIGHT_MEMORY_H

struct recording;
struct snapshot;

/* The names of those files begin so. Each has one symbol, for all of it. */
#define MEMORY_DIRECTORY "/snapshot/"

/* Where two dumps have an address, it is the first's. @elf_path, if not NULL, comes before all. */
int memory__add(struct recording *recording, const struct snapshot *snapshot, const char *elf_path);

#endif /* __CORESIGHT_MEMORY_H */
