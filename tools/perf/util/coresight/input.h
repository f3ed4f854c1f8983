/* SPDX-License-Identifier: GPL-2.0 */
/* The options that all subcommands take, and the decoding of a recording under them. */
#ifndef __CORESIGHT_INPUT_H
#define __CORESIGHT_INPUT_H

#include "util/cs-etm/array.h"
#include <subcmd/parse-options.h>

struct cs_observer;
struct dso;

struct input {
	/* From each -i, and then the other arguments. There is at least one. */
	CS_ARRAY(const char *) paths;
	/* NULL unless given or by default. The other filters are in symbol_conf. */
	const char *output, *cpu_list, *time_ranges;
	/* The place of --format's value among the syntax's formats. */
	int format;
};

struct syntax {
	const char *usage;
	/* NULL if one must be given. */
	const char *default_input;
	bool takes_many_inputs;
	/* Ending in NULL. If there are any, --format must name one. */
	const char *const *formats;
	/* For each of those, or NULL. */
	const char *const *default_outputs;
	/* The command's own, or NULL. */
	const struct option *options;
	/* The long names of the options that can mean nothing to it, and why. */
	const char *const *refused;
	const char *refusal;
};

/* It exits if the command line is wrong. */
int input__parse(struct input *input, const struct syntax *syntax, int argc, const char **argv);
void input__exit(struct input *input);

/* Show the recording at @path to @observer. A process can do this once. In decode.c. */
int input__decode(const struct input *input, const char *path, struct cs_observer *observer);

/* Does --dsos let through a file with either of these names? */
bool input__wants_name(const char *short_name, const char *long_name);
bool input__wants_dso(const struct dso *dso);

#endif /* __CORESIGHT_INPUT_H */
