// SPDX-License-Identifier: GPL-2.0
/* perf test -w cs_etm_synth: makes CoreSight recordings on any machine. */
#include "../suites.h"
#include "benchmark.h"
#include "scenario.h"
#include <errno.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#define DEFAULT_MEGABYTES 4
#define MAX_MEGABYTES	  2048

static int usage(void)
{
	fputs("Usage: perf test -w cs_etm_synth DIR [per-thread|per-cpu] [megabytes]\n"
	      "       perf test -w cs_etm_synth DIR - <scenario\n",
	      stderr);
	return 1;
}

static int cs_etm_synth(int argc, const char **argv)
{
	bool scenario = argc == 2 && !strcmp(argv[1], "-");
	bool per_cpu = argc > 1 && !strcmp(argv[1], "per-cpu");
	bool per_thread = argc > 1 && !strcmp(argv[1], "per-thread");
	int next = 1 + (scenario || per_cpu || per_thread);
	double megabytes = DEFAULT_MEGABYTES;
	char dir[PATH_MAX], *end = NULL;

	if (next < argc)
		megabytes = strtod(argv[next++], &end);
	if (next != argc || (end && *end) || !(megabytes > 0 && megabytes <= MAX_MEGABYTES))
		return usage();

	if ((mkdir(argv[0], 0777) && errno != EEXIST) || !realpath(argv[0], dir)) {
		perror(argv[0]);
		return 1;
	}
	if (scenario)
		return -scenario__write(stdin, dir);
	return -benchmark__write(dir, per_cpu, megabytes * (1 << 20));
}

DEFINE_WORKLOAD(cs_etm_synth);
