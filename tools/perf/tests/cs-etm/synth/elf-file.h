/* SPDX-License-Identifier: GPL-2.0 */
/* Writes an image as an arm64 ELF file, with a function for each label that is not local. */
#ifndef __CS_ETM_SYNTH_ELF_FILE_H
#define __CS_ETM_SYNTH_ELF_FILE_H

#include "image.h"

/* Where the code is in the file. */
#define ELF_FILE_CODE_OFFSET 0x1000

/*
 * Write @dir/symfs/@name, making the directories on the way. @dir is absolute. A @relocatable file
 * has no addresses, like a kernel module. Returns 0, or -1 after a message.
 */
int elf_file__write(const char *dir, const char *name, const struct synth_image *image,
		    bool relocatable);

#endif /* __CS_ETM_SYNTH_ELF_FILE_H */
