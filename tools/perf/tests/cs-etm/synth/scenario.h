/* SPDX-License-Identifier: GPL-2.0 */
/* Makes a recording from its description. Documentation/testing.md has the language. */
#ifndef __CS_ETM_SYNTH_SCENARIO_H
#define __CS_ETM_SYNTH_SCENARIO_H

#include <stdio.h>

/* Write @dir/perf.data and @dir/symfs. Returns 0, or -1 after a message. */
int scenario__write(FILE *input, const char *dir);

#endif /* __CS_ETM_SYNTH_SCENARIO_H */
