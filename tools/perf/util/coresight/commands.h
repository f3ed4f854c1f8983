/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The subcommands of perf coresight. Throughout this directory, a function that returns an int
 * gives 0 or a negative errno, and has told the user of any failure but -ENOMEM and -EINTR.
 */
#ifndef __CORESIGHT_COMMANDS_H
#define __CORESIGHT_COMMANDS_H

int coresight__info(int argc, const char **argv);
int coresight__profile(int argc, const char **argv);
int coresight__merge(int argc, const char **argv);
int coresight__timeline(int argc, const char **argv);
int coresight__coverage(int argc, const char **argv);
int coresight__import(int argc, const char **argv);

#endif /* __CORESIGHT_COMMANDS_H */
