/* SPDX-License-Identifier: GPL-2.0 */
/* How far a long decode has got, for someone at a terminal. */
#ifndef __CS_ETM_METER_H
#define __CS_ETM_METER_H

#include "ui/progress.h"
#include <stdbool.h>
#include <stdio.h>

struct cs_meter {
	/* Private. */
	struct ui_progress bar;
	FILE *terminal;
	u64 next_ns;
	bool shown;
};

/* @tool_prints says that standard output is being written meanwhile. */
void cs_meter__init(struct cs_meter *meter, u64 total, bool tool_prints);
void cs_meter__advance(struct cs_meter *meter, u64 bytes);
/* Leaves the terminal as it was. */
void cs_meter__exit(struct cs_meter *meter);

#endif /* __CS_ETM_METER_H */
