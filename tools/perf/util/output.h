/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_OUTPUT_H
#define __PERF_OUTPUT_H

#include <stdio.h>

/* Ready @fp, which has nothing buffered, for gigabytes. A process may do so for one stream. */
void output__enlarge_buffer(FILE *fp);

#endif /* __PERF_OUTPUT_H */
