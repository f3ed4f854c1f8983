/* SPDX-License-Identifier: GPL-2.0 */
/* One binary's profile, in the text that AutoFDO, llvm-profgen or BOLT reads. */
#ifndef __CORESIGHT_PROFILE_TEXT_H
#define __CORESIGHT_PROFILE_TEXT_H

#include "binary.h"
#include <stdio.h>

enum profile_format {
	PROFILE_AUTOFDO,
	PROFILE_LLVM,
	PROFILE_BOLT,
};

/* In that order, and ending in NULL. They are the suffixes of files too. */
extern const char *const profile_formats[];

/* The lists are a binary's, but that the last has AutoFDO's counts of single addresses. */
#define PROFILE_ADDRESSES BINARY_BLOCKS

struct profile {
	enum profile_format format;
	/*
	 * In the format's own addresses. Only BOLT's keeps BINARY_OUTSIDE, and has re-entered
	 * ranges.
	 */
	struct pairs lists[BINARY_NR_LISTS];
};

void profile__exit(struct profile *profile);

/* Add what ran in @binary to @profile, whose format is set. @by_offset is for AutoFDO. */
int profile__add_binary(struct profile *profile, const struct binary *binary, bool by_offset);

/* Would that be another profile with @by_offset than without? */
bool profile__depends_on_offsets(const struct binary *binary);

/* Add the file at @path to @profile, which is all zeros, and set its format. */
int profile__read(struct profile *profile, const char *path);

/* Sorts its lists too. The caller looks for errors in @fp. */
int profile__write(struct profile *profile, FILE *fp);

#endif /* __CORESIGHT_PROFILE_TEXT_H */
