// SPDX-License-Identifier: GPL-2.0
#include "input.h"
#include "util/debug.h"
#include "util/dso.h"
#include "util/strlist.h"
#include "util/symbol.h"
#include <sys/stat.h>
#include <unistd.h>

static int add_path(const struct option *option, const char *path, int unset __maybe_unused)
{
	struct input *input = option->value;

	return path ? cs_array__add(&input->paths, path) : -EINVAL;
}

static const char *refused_option(const struct input *input, const struct syntax *syntax)
{
	const char *const given[][2] = {
		{ "time", input->time_ranges },
		{ "cpu", input->cpu_list },
		{ "pid", symbol_conf.pid_list_str },
		{ "tid", symbol_conf.tid_list_str },
		{ "comms", symbol_conf.comm_list_str },
		{ "vmlinux", symbol_conf.vmlinux_name },
		{ "symfs", *symbol_conf.symfs ? symbol_conf.symfs : NULL },
	};

	for (const char *const *name = syntax->refused; name && *name; name++) {
		for (size_t i = 0; i < ARRAY_SIZE(given); i++) {
			if (given[i][1] && !strcmp(*name, given[i][0]))
				return *name;
		}
	}
	return NULL;
}

static int find_format(const char *const *formats, const char *name)
{
	for (int i = 0; name && formats && formats[i]; i++) {
		if (!strcmp(formats[i], name))
			return i;
	}
	return -1;
}

static bool would_overwrite(const struct input *input)
{
	struct stat in, out;

	if (!input->output || stat(input->output, &out) || !S_ISREG(out.st_mode))
		return false;

	cs_array__for_each(path, &input->paths) {
		if (!stat(*path, &in) && in.st_dev == out.st_dev && in.st_ino == out.st_ino)
			return true;
	}
	return false;
}

/* perf looks for a relative path under --symfs alone, and says nothing if it is not there. */
static int find_vmlinux(void)
{
	static char absolute[PATH_MAX];
	const char *given = symbol_conf.vmlinux_name;
	char joined[PATH_MAX];

	symbol__join_symfs(joined, given);
	if (*given != '/' && *symbol_conf.symfs &&
	    (realpath(joined, absolute) || realpath(given, absolute)))
		symbol_conf.vmlinux_name = absolute;
	if (!access(symbol_conf.vmlinux_name, R_OK))
		return 0;

	pr_err("Cannot read %s: %m\n", given);
	return -EINVAL;
}

int input__parse(struct input *input, const struct syntax *syntax, int argc, const char **argv)
{
	static const struct option none[] = { OPT_END() };
	const char *const usage[] = { syntax->usage, NULL };
	const char *format = NULL, *refused;
	const struct option common[] = {
		OPT_CALLBACK('i', "input", input, "file", "input file name", add_path),
		OPT_STRING('o', "output", &input->output, "file",
			   "output file name, or - for standard output"),
		OPT_CALLBACK(0, "symfs", NULL, "directory[,layout]", SYMFS_HELP,
			     symbol__config_symfs),
		OPT_STRING('k', "vmlinux", &symbol_conf.vmlinux_name, "file", "vmlinux pathname"),
		OPT_STRING(0, "time", &input->time_ranges, "start,stop", "only this span of time"),
		OPT_STRING('C', "cpu", &input->cpu_list, "cpu[,cpu...]", "only these CPUs"),
		OPT_STRING(0, "pid", &symbol_conf.pid_list_str, "pid[,pid...]",
			   "only these processes"),
		OPT_STRING(0, "tid", &symbol_conf.tid_list_str, "tid[,tid...]",
			   "only these threads"),
		OPT_STRING('c', "comms", &symbol_conf.comm_list_str, "comm[,comm...]",
			   "only threads with these names"),
		OPT_STRING('d', "dsos", &symbol_conf.dso_list_str, "dso[,dso...]",
			   "only code in these files"),
		OPT_BOOLEAN('f', "force", &symbol_conf.force, "read a file of another user's"),
		OPT_INCR('v', "verbose", &verbose, "be more verbose"),
		OPT_PARENT(syntax->options ?: none),
	};
	const struct option with_format[] = {
		OPT_STRING(0, "format", &format, "name", "the format to write"),
		OPT_PARENT(common),
	};
	const struct option *options = syntax->formats ? with_format : common;
	int err = 0;

	*input = (struct input){};
	argc = parse_options(argc, argv, options, usage, 0);
	for (int i = 0; !err && i < argc; i++)
		err = cs_array__add(&input->paths, argv[i]);
	if (!err && !input->paths.nr && syntax->default_input)
		err = cs_array__add(&input->paths, syntax->default_input);
	if (err)
		return err;

	input->format = find_format(syntax->formats, format);
	if (syntax->formats && !format)
		usage_with_options_msg(usage, options, "Give a --format.");
	if (syntax->formats && input->format < 0)
		usage_with_options_msg(usage, options, "Unknown format: %s", format);
	if (!input->paths.nr || (input->paths.nr > 1 && !syntax->takes_many_inputs))
		usage_with_options_msg(usage, options, "Give %s input.",
				       input->paths.nr ? "only one" : "an");

	refused = refused_option(input, syntax);
	if (refused) {
		pr_err("--%s does not apply: %s.\n", refused, syntax->refusal);
		return -EINVAL;
	}
	if (symbol_conf.vmlinux_name && find_vmlinux())
		return -EINVAL;
	if (!input->output && syntax->default_outputs)
		input->output = syntax->default_outputs[input->format];
	/* A merge may well add to its own result. */
	if (syntax->default_input && would_overwrite(input)) {
		pr_err("%s is the input, and will not be overwritten.\n", input->output);
		return -EINVAL;
	}
	return 0;
}

void input__exit(struct input *input)
{
	free(input->paths.items);
}

bool input__wants_name(const char *short_name, const char *long_name)
{
	struct strlist *names = symbol_conf.dso_list;

	return !names || strlist__has_entry(names, short_name) ||
	       strlist__has_entry(names, long_name);
}

static bool wants_file(const char *path)
{
	return path && input__wants_name(basename(path), path);
}

bool input__wants_dso(const struct dso *dso)
{
	bool is_kernel = dso__is_kcore(dso) || !strcmp(dso__short_name(dso), DSO__NAME_KALLSYMS);

	return input__wants_name(dso__short_name(dso), dso__long_name(dso)) ||
	       (is_kernel &&
		(wants_file(dso__long_name(dso)) || wants_file(symbol_conf.vmlinux_name)));
}
