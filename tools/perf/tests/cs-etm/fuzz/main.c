// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/debug.h"
#include <linux/kernel.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const struct target {
	const char *name;
	void (*fuzz)(struct fuzz_input input);
} targets[] = {
	{ "frames", fuzz_frames },
	{ "packets", fuzz_packets },
	{ "instructions", fuzz_instructions },
	{ "metadata", fuzz_metadata },
	{ "fragments", fuzz_fragments },
	{ "snapshot", fuzz_snapshot },
}, *target;

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	target->fuzz((struct fuzz_input){ data, size });
	return 0;
}

/* The first argument names a target, and the rest are libFuzzer's. With none, it lists them. */
int LLVMFuzzerInitialize(int *argc, char ***argv)
{
	char **words = *argv;

	for (target = targets; target < targets + ARRAY_SIZE(targets); target++) {
		if (*argc < 2) {
			puts(target->name);
		} else if (!strcmp(words[1], target->name)) {
			words[1] = words[0];
			++*argv;
			--*argc;
			debug_set_file(fopen("/dev/null", "w"));
			return 0;
		}
	}
	exit(*argc >= 2);
}
