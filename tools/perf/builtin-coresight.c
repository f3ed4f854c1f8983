// SPDX-License-Identifier: GPL-2.0
/* perf coresight: answers straight from Arm CoreSight trace. The work is in util/coresight/. */
#include "builtin.h"
#include "util/coresight/commands.h"
#include "util/debug.h"
#include "util/session.h"
#include <errno.h>
#include <linux/kernel.h>
#include <signal.h>
#include <string.h>
#include <subcmd/parse-options.h>

static const struct {
	const char *name;
	int (*run)(int argc, const char **argv);
} commands[] = {
	{ "info", coresight__info },	     { "profile", coresight__profile },
	{ "merge", coresight__merge },	     { "timeline", coresight__timeline },
	{ "coverage", coresight__coverage }, { "import", coresight__import },
};

static void stop(int sig __maybe_unused)
{
	session_done = 1;
}

int cmd_coresight(int argc, const char **argv)
{
	static const struct option options[] = { OPT_END() };
	static const char *const usage[] = {
		"perf coresight <command> [<options>]\n\n"
		"    info      Tell what a recording holds, and whether it is whole\n"
		"    profile   Count ranges and branches for AutoFDO, llvm-profgen or BOLT\n"
		"    merge     Add up such profiles\n"
		"    timeline  Write every call for Perfetto, or stacks for a flame graph\n"
		"    coverage  Write line, function and branch coverage, or blocks\n"
		"    import    Make a recording of an Arm DS or OpenCSD snapshot",
		NULL,
	};
	/* The first of these ends the work and removes its files. A second has its usual effect. */
	struct sigaction action = { .sa_handler = stop, .sa_flags = SA_RESETHAND };

	argc = parse_options(argc, argv, options, usage, PARSE_OPT_STOP_AT_NON_OPTION);
	if (!argc)
		usage_with_options(usage, options);

	sigaction(SIGINT, &action, NULL);
	sigaction(SIGTERM, &action, NULL);
	sigaction(SIGHUP, &action, NULL);
	signal(SIGXFSZ, SIG_IGN);

	for (size_t i = 0; i < ARRAY_SIZE(commands); i++) {
		int err;

		if (strcmp(argv[0], commands[i].name) != 0)
			continue;

		err = commands[i].run(argc, argv);
		if (err == -ENOMEM)
			pr_err("Out of memory.\n");
		else if (err && session_done())
			pr_err("Interrupted.\n");
		return err ? 1 : 0;
	}
	usage_with_options_msg(usage, options, "Unknown command: %s", argv[0]);
}
