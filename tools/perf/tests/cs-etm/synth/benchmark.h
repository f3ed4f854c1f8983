/* SPDX-License-Identifier: GPL-2.0 */
/* Large recordings of random programs in user space, the same on every run. */
#ifndef __CS_ETM_SYNTH_BENCHMARK_H
#define __CS_ETM_SYNTH_BENCHMARK_H

#include <stdbool.h>
#include <stddef.h>

/*
 * Write @dir/perf.data, with a little over @size bytes of trace, and @dir/symfs. It is of one
 * thread without timestamps, or @per_cpu of six processes on four CPUs that share a sink. Returns
 * 0, or -1 after a message.
 */
int benchmark__write(const char *dir, bool per_cpu, size_t size);

#endif /* __CS_ETM_SYNTH_BENCHMARK_H */
