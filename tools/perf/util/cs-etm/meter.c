// SPDX-License-Identifier: GPL-2.0
#include "meter.h"
#include "ui/ui.h"
#include "util/debug.h"
#include "util/time-utils.h"
#include <linux/time64.h>
#include <subcmd/pager.h>
#include <unistd.h>

#define TITLE	   "Decoding CoreSight trace..."
#define FIRST_NS   NSEC_PER_SEC
#define REFRESH_NS (NSEC_PER_SEC / 4)

void cs_meter__init(struct cs_meter *meter, u64 total, bool tool_prints)
{
	/* The pager has taken standard error too, but does not start until there is text. */
	bool paged = pager_in_use();

	*meter = (struct cs_meter){ .next_ns = rdclock() + FIRST_NS };
	ui_progress__init_size(&meter->bar, total, TITLE);
	if (use_browser > 0 || quiet || (tool_prints && (paged || isatty(STDOUT_FILENO))))
		return;
	if (paged || isatty(STDERR_FILENO))
		meter->terminal = fopen("/dev/tty", "we");
}

void cs_meter__advance(struct cs_meter *meter, u64 bytes)
{
	ui_progress__update(&meter->bar, bytes);
	if (!meter->terminal || rdclock() < meter->next_ns)
		return;

	/* With the cursor left at the start, any other text overwrites this. */
	fprintf(meter->terminal, TITLE " %3.0f%%\r", 100.0 * meter->bar.curr / meter->bar.total);
	fflush(meter->terminal);
	meter->next_ns = rdclock() + REFRESH_NS;
	meter->shown = true;
}

void cs_meter__exit(struct cs_meter *meter)
{
	ui_progress__finish();
	if (meter->shown)
		fprintf(meter->terminal, "%*s\r", (int)sizeof(TITLE " 100%") - 1, "");
	if (meter->terminal)
		fclose(meter->terminal);
	*meter = (struct cs_meter){};
}
