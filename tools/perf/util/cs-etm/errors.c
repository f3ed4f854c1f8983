// SPDX-License-Identifier: GPL-2.0
#include "errors.h"
#include "log.h"
#include "observer.h"
#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/session.h"
#include "util/strbuf.h"
#include "util/time-utils.h"
#include <inttypes.h>
#include <linux/kernel.h>
#include <perf/event.h>
#include <stdlib.h>

/* Where intel_pt has the same error, it has the same code and words. */
static const struct {
	int code;
	unsigned int flag;
	const char *text, *advice;
} causes[CS_NR_ERROR_CAUSES] = {
	[CS_ERROR_LOST] = { 8, AUXTRACE_ERR_FLG_DATA_LOST, "Lost trace data",
			    "record with a larger AUX buffer (-m,SIZE)" },
	[CS_ERROR_OVERFLOW] = { 7, AUXTRACE_ERR_FLG_OVERFLOW, "Overflow packet",
				"trace less, with a filter or fewer options" },
	[CS_ERROR_UNSYNCED] = { 4, AUXTRACE_ERR_FLG_DATA_LOST, "Trace begins or ends in mid-stream",
				"a buffer wrapped or was cut short" },
	[CS_ERROR_DAMAGED] = { 3, 0, "Bad packet", "the trace is damaged" },
	[CS_ERROR_UNREADABLE] = { 5, 0, "Failed to get instruction",
				  "supply the code with perf archive, --symfs, --kcore or -k" },
	[CS_ERROR_MISMATCH] = { 6, 0, "Trace doesn't match instruction",
				"supply the very files that ran, and use --kcore for the kernel" },
	[CS_ERROR_NO_PATH] = { 9, 0, "Trace doesn't give the path", "the trace unit left it out" },
	[CS_ERROR_UNKNOWN_THREAD] = { 20, 0, "Unknown thread",
				      "record with a larger -m, and with contextid=1" },
	[CS_ERROR_UNKNOWN_SOURCE] = { 21, 0, "Unknown trace ID",
				      "its record was lost: record with a larger -m" },
	[CS_ERROR_GUEST] = { 22, 0, "Guest code",
			     "give --guestvmlinux, --guest-code or perf inject's --guest-data" },
	[CS_ERROR_AMBIGUOUS] = { 23, 0, "Maps or name changed at an unknown point",
				 "record with timestamp=1, or decode with --itrace=T" },
};

const char *cs_error__text(enum cs_error_cause cause)
{
	return causes[cause].text;
}

const char *cs_error__advice(enum cs_error_cause cause)
{
	return causes[cause].advice;
}

int cs_errors__report(struct cs_errors *errors, const struct cs_error *error)
{
	const struct itrace_synth_opts *opts = errors->opts;
	const char *text = causes[error->cause].text;
	char message[MAX_AUXTRACE_ERROR_MSG];
	union perf_event event;

	if ((opts->error_minus_flags & causes[error->cause].flag) ||
	    perf_time__ranges_skip_sample(opts->ptime_range, opts->range_num, error->time))
		return 0;

	if (error->cause == CS_ERROR_UNKNOWN_THREAD)
		scnprintf(message, sizeof(message), "%s %d", text, error->tid);
	else if (error->image)
		scnprintf(message, sizeof(message), "%s in %s", text, basename(error->image));
	else
		scnprintf(message, sizeof(message), "%s", text);

	cs_log__error(error, message);
	errors->counts[error->cause]++;
	if (errors->observer && errors->observer->failed)
		errors->observer->failed(errors->observer, error, message);
	if (!opts->errors)
		return 0;

	auxtrace_synth_guest_error(&event.auxtrace_error, PERF_AUXTRACE_ERROR_ITRACE,
				   causes[error->cause].code, error->cpu, error->pid, error->tid,
				   error->ip, message, error->time, error->vm,
				   error->vm ? error->vcpu : -1);
	return perf_session__deliver_synth_event(errors->session, &event, NULL);
}

void cs_errors__summarize(const struct cs_errors *errors)
{
	struct strbuf lines = STRBUF_INIT;

	if ((errors->opts->set && errors->opts->errors) ||
	    (errors->observer && errors->observer->tells_faults))
		return;

	for (int i = CS_ERROR_NONE + 1; i < CS_NR_ERROR_CAUSES; i++) {
		if (errors->counts[i])
			strbuf_addf(&lines, "%8" PRIu64 "  %s: %s\n", errors->counts[i],
				    causes[i].text, causes[i].advice);
	}
	if (lines.len)
		ui__warning("The CoreSight trace has gaps. perf script --itrace=e shows where.\n%s",
			    lines.buf);
	strbuf_release(&lines);
}
