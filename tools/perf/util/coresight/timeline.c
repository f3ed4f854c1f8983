// SPDX-License-Identifier: GPL-2.0
/* perf coresight timeline. */
#include "commands.h"
#include "input.h"
#include "outfile.h"
#include "slices.h"
#include "util/output.h"

enum {
	PERFETTO,
	FOLDED
};

int coresight__timeline(int argc, const char **argv)
{
	const struct syntax syntax = {
		.usage = "perf coresight timeline --format perfetto|folded [<options>]",
		.default_input = "perf.data",
		.formats = (const char *[]){ "perfetto", "folded", NULL },
		.default_outputs = (const char *[]){ "perf.pftrace", "perf.folded" },
	};
	struct outfile out = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv) ?: outfile__open(&out, input.output);

	if (!err) {
		output__enlarge_buffer(out.fp);
		err = input.format == PERFETTO ? perfetto__write(&input, out.fp) :
						 folded__write(&input, out.fp);
	}
	input__exit(&input);
	return outfile__finish(&out, err);
}
