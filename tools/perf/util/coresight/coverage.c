// SPDX-License-Identifier: GPL-2.0
/* perf coresight coverage. */
#include "commands.h"
#include "counts.h"
#include "drcov.h"
#include "input.h"
#include "lines.h"
#include "outfile.h"
#include "util/debug.h"
#include "util/session.h"

enum {
	LCOV,
	DRCOV
};

static int write_lcov(const struct binaries *binaries, FILE *fp)
{
	struct marks marks = {};
	int err = 0;

	cs_array__for_each(binary, &binaries->list) {
		err = err ?: session_done() ? -EINTR : marks__add_binary(&marks, *binary);
		if (err == -ENODATA) {
			pr_warning("%s is left out: it has no DWARF with lines.\n",
				   (*binary)->name);
			err = 0;
		}
	}
	if (!err && !marks.list.nr) {
		pr_err("No code that ran has lines. Compile with -g, or use --format drcov.\n");
		err = -ENODATA;
	}
	if (!err)
		lcov__write(&marks, fp);
	marks__exit(&marks);
	return err;
}

int coresight__coverage(int argc, const char **argv)
{
	const struct syntax syntax = {
		.usage = "perf coresight coverage --format lcov|drcov [<options>]",
		.default_input = "perf.data",
		.formats = (const char *[]){ "lcov", "drcov", NULL },
		.default_outputs = (const char *[]){ "perf.info", "perf.drcov" },
	};
	struct binaries binaries = {};
	struct outfile out = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv) ?: outfile__open(&out, input.output);

	binaries.with_debug_files = input.format == LCOV;
	err = err ?: counts__gather(&input, input.paths.items[0], input.format == DRCOV, &binaries);
	if (!err && !binaries.list.nr) {
		pr_err("Nothing is covered: no code ran that can be read and that passes the filters.\n");
		err = -ENODATA;
	}
	if (!err)
		err = input.format == LCOV ? write_lcov(&binaries, out.fp) :
					     drcov__write(&binaries, out.fp);
	binaries__exit(&binaries);
	input__exit(&input);
	return outfile__finish(&out, err);
}
