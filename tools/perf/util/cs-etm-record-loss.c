// SPDX-License-Identifier: GPL-2.0
/* Counting the trace that full buffers lose, and advice on -m. */
#include "cs-etm-record.h"
#include "debug.h"
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <perf/event.h>
#include <string.h>

/* What the AUX records tell. No driver counts the bytes that it drops. */
struct losses {
	u64 kept;
	/* The most that went through one AUX area. */
	u64 busiest;
	/* Times that an ETR, ETF or ETB overwrote old trace, and the most that it then kept. */
	u64 overwrites, most_kept;
	/* Times that a TRBE stopped for lack of room, and paused at a limit within the area. */
	u64 stops, pauses;
};

static struct {
	bool counting;
	u64 area_size;
	struct losses losses;
	/* The start of the record being scanned, and how much of the whole has gone by. */
	struct perf_record_aux record;
	size_t seen;
} recording;

void cs_etm_record__count_losses(u64 area_size)
{
	recording.counting = true;
	recording.area_size = area_size;
}

static void count_aux(struct losses *losses, const struct perf_record_aux *aux)
{
	bool truncated = aux->flags & PERF_AUX_FLAG_TRUNCATED;
	u64 end = aux->aux_offset + aux->aux_size;

	losses->kept += aux->aux_size;
	losses->busiest = max(losses->busiest, end);
	if (aux->flags & PERF_AUX_FLAG_CORESIGHT_FORMAT_RAW) {
		losses->stops += truncated;
		losses->pauses += !truncated && (aux->flags & PERF_AUX_FLAG_COLLISION);
	} else if (truncated && aux->aux_size) {
		/* With no bytes, it is a sink that could not be enabled. */
		losses->overwrites++;
		losses->most_kept = max_t(u64, losses->most_kept, aux->aux_size);
	}
}

void cs_etm_record__scan(const void *bytes, size_t size)
{
	struct perf_record_aux *record = &recording.record;

	while (recording.counting && size) {
		size_t seen = recording.seen, header = sizeof(record->header);
		size_t end = seen < header ? header : record->header.size;
		size_t step = min(size, end - seen);

		if (seen < sizeof(*record))
			memcpy((char *)record + seen, bytes, min(step, sizeof(*record) - seen));
		bytes += step;
		size -= step;
		recording.seen += step;
		if (recording.seen < header || recording.seen < record->header.size)
			continue;
		if (record->header.type == PERF_RECORD_AUX)
			count_aux(&recording.losses, record);
		recording.seen = 0;
	}
}

/* The smallest area that is larger than both the present one and @bytes, as -m takes it. */
static void print_area_above(u64 bytes)
{
	u64 size = 2 * recording.area_size;

	while (size <= bytes)
		size *= 2;
	if (size >= SZ_1M)
		pr_warning("-m ,%" PRIu64 "M", size / SZ_1M);
	else
		pr_warning("-m ,%" PRIu64 "K", size / SZ_1K);
}

static void report_loss(u64 times, const char *what)
{
	pr_warning("Trace was lost %" PRIu64 " time%s: %s.\n"
		   "%" PRIu64 " KiB were kept. The driver does not count what is lost.\n",
		   times, times == 1 ? "" : "s", what, recording.losses.kept / SZ_1K);
}

void cs_etm_record__finish(void)
{
	const struct losses *losses = &recording.losses;
	/* A TRBE's first limit is the wakeup mark, half-way through the area. */
	u64 unbroken = 2 * losses->busiest;

	if (losses->overwrites) {
		report_loss(losses->overwrites, "a full buffer overwrote its oldest trace");
		pr_warning("It takes at least ");
		print_area_above(0);
		pr_warning(" to hold it all. A filter makes less trace.\n");
		if (losses->most_kept < recording.area_size / 4)
			pr_warning(
				"If the sink is an ETF or ETB, -m cannot enlarge it: name an ETR.\n");
	} else if (losses->stops) {
		report_loss(losses->stops + losses->pauses,
			    "the buffer filled, and tracing stopped until perf had read it");
		pr_warning("It takes at least ");
		print_area_above(unbroken);
		pr_warning(" to hold it all. A filter makes less trace.\n");
	} else if (losses->pauses) {
		report_loss(losses->pauses, "a little each time that the TRBE reached its limit");
		print_area_above(unbroken);
		pr_warning(" would hold as much without a break.\n");
	}
}
