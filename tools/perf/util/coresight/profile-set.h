/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The profiles of several binaries. In a directory each has a file, NAME-BUILDID.FORMAT or else
 * NAME.FORMAT, and those with the same build ID, or else the same name, are the same binary's.
 */
#ifndef __CORESIGHT_PROFILE_SET_H
#define __CORESIGHT_PROFILE_SET_H

#include "profile-text.h"

struct named_profile {
	/* Without the suffix. */
	char *name;
	struct profile profile;
};

/* All zeros is an empty one. */
struct profile_set {
	CS_ARRAY(struct named_profile) list;
};

void profile_set__exit(struct profile_set *set);

int profile_set__add_binary(struct profile_set *set, const struct binary *binary,
			    enum profile_format format, bool by_offset);

/* Add a directory's files, or one file. Files that are given by themselves are one binary's. */
int profile_set__read(struct profile_set *set, const char *path);

/*
 * Write all or nothing, to the directory @path. If there is one binary it is the file @path
 * instead, unless that is a directory already or ends in a slash.
 */
int profile_set__write(struct profile_set *set, const char *path);

#endif /* __CORESIGHT_PROFILE_SET_H */
