// SPDX-License-Identifier: GPL-2.0
#include "options.h"
#include "attach.h"
#include "util/callchain.h"
#include "util/config.h"
#include "util/debug.h"
#include "util/evlist.h"
#include "util/evsel.h"
#include "util/session.h"
#include "util/strbuf.h"
#include "util/symbol.h"
#include <sched.h>

/* More could not keep busy, as one thread has to follow all that they parse. */
#define DEFAULT_THREADS 16
/* What perf makes of an i with no number. */
#define DEFAULT_PERIOD 100000

static int read_engine(enum cs_engine *engine, const char *value)
{
	if (value && !strcmp(value, "native")) {
		*engine = CS_ENGINE_NATIVE;
	} else if (value && !strcmp(value, "opencsd")) {
		*engine = CS_ENGINE_OPENCSD;
	} else {
		pr_err("cs-etm.decoder must be native or opencsd.\n");
		return -EINVAL;
	}
	return 0;
}

static int read_threads(unsigned int *threads, const char *name, const char *value)
{
	int count;

	if (perf_config_int(&count, name, value) || count < 0) {
		pr_err("cs-etm.threads must be a number, and 0 for none.\n");
		return -EINVAL;
	}
	*threads = count;
	return 0;
}

static unsigned int default_threads(void)
{
	cpu_set_t cpus;

	if (sched_getaffinity(0, sizeof(cpus), &cpus))
		return DEFAULT_THREADS;
	return min(CPU_COUNT(&cpus) - 1, DEFAULT_THREADS);
}

static int read_config(const char *name, const char *value, void *data)
{
	struct cs_stage *stage = data;
	struct cs_fast_paths *fast = &stage->samples->fast;

	if (!strcmp(name, "cs-etm.decoder"))
		return read_engine(&stage->engine, value);
	if (!strcmp(name, "cs-etm.threads"))
		return read_threads(&stage->max_threads, name, value);
	if (!strcmp(name, "cs-etm.mispred-all"))
		stage->samples->mispredicts_all = perf_config_bool(name, value);
	else if (!strcmp(name, "cs-etm.cache"))
		fast->cache = perf_config_bool(name, value);
	else if (!strcmp(name, "cs-etm.sum"))
		fast->sum = perf_config_bool(name, value);
	else if (!strcmp(name, "cs-etm.skip"))
		fast->skip = perf_config_bool(name, value);
	return 0;
}

static bool has_own_clock(struct evlist *evlist)
{
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel) {
		if (evsel->core.attr.use_clockid)
			return true;
	}
	return false;
}

static enum cs_timing choose_timing(const struct cs_stage *stage, struct evlist *evlist)
{
	if (!stage->metadata->has_timestamps || stage->opts->timeless_decoding)
		return CS_TIMING_NONE;

	/* TIME_CONV leads to the scheduler's clock, whichever the records are in. */
	if (has_own_clock(evlist)) {
		ui__warning(
			"The recording was made with --clockid, and the trace has another clock.\n"
			"Samples take the time of the last record before them.\n");
		return CS_TIMING_RELATIVE;
	}
	if (stage->metadata->virtual_time || stage->opts->use_timestamp)
		return CS_TIMING_ABSOLUTE;

	ui__warning(
		"Virtual timestamps are not enabled: the trace's clock may not be the kernel's.\n"
		"Samples take the time of the last record before them. If the two clocks are the\n"
		"same on the traced system, add T to --itrace for exact times.\n");
	return CS_TIMING_RELATIVE;
}

static void refuse(struct strbuf *lines, bool typed, char letter, const char *reason)
{
	if (typed)
		strbuf_addf(lines, "  %c: %s\n", letter, reason);
}

/* Turn off what the trace cannot give, and name what the user has typed of that. */
static void drop_unserved(struct itrace_synth_opts *opts, const struct cs_stage *stage)
{
	bool is_ete = true, has_cycles = false, is_native = stage->engine == CS_ENGINE_NATIVE;
	struct itrace_synth_opts typed = {};
	struct strbuf lines = STRBUF_INIT;

	for (size_t i = 0; i < stage->metadata->nr_units; i++) {
		const struct cs_config *config = &stage->metadata->units[i].config;

		is_ete &= config->protocol == CS_PROTOCOL_ETE;
		is_native &= !cs_config__is_v7(config);
		has_cycles |= cs_config__counts_cycles(config);
	}
	if (opts->typed)
		itrace_do_parse_synth_opts(&typed, opts->typed, /*unset=*/0);

	refuse(&lines, typed.pwr_events, 'p', "Arm trace has no power events");
	refuse(&lines, typed.other_events, 'o', "no other event writes to Arm trace");
	refuse(&lines, typed.intr_events, 'I', "exceptions are branches in Arm trace: use b");
	refuse(&lines, typed.flc, 'f', "instruction trace has no cache events");
	refuse(&lines, typed.llc, 'm', "instruction trace has no cache events");
	refuse(&lines, typed.tlb, 't', "instruction trace has no TLB events");
	refuse(&lines, typed.remote_access, 'a', "instruction trace has no memory accesses");
	refuse(&lines, typed.mem, 'M', "instruction trace has no memory accesses");
	refuse(&lines, typed.transactions && !is_ete, 'x', "only ETE traces transactions");
	refuse(&lines, typed.ptwrites && !is_ete, 'w',
	       "only ETE has an instruction that writes to the trace");
	refuse(&lines, typed.cycles && !has_cycles, 'y', "record ETMv4 or ETE with cycacc");
	refuse(&lines, typed.approx_ipc && !has_cycles, 'A', "record ETMv4 or ETE with cycacc");
	refuse(&lines, typed.use_timestamp && !stage->metadata->has_timestamps, 'T',
	       "the trace was recorded without timestamps");
	refuse(&lines, typed.add_callchain && opts->inject, 'G',
	       "perf inject cannot add call chains: give G to perf report or perf script");
	refuse(&lines, typed.quick && !is_native, 'q',
	       "it needs ETMv4 or ETE, and the native decoder");
	refuse(&lines,
	       typed.period && typed.period != DEFAULT_PERIOD &&
		       typed.period_type != PERF_ITRACE_PERIOD_INSTRUCTIONS &&
		       stage->timing != CS_TIMING_ABSOLUTE,
	       typed.instructions ? 'i' : 'y',
	       "without the kernel's clock, a nanosecond or a tick is taken to be an instruction");
	if (lines.len)
		ui__warning("This CoreSight trace cannot serve all of --itrace:\n%s", lines.buf);
	strbuf_release(&lines);

	/* Few traces have any of these, and an event without samples would widen every line. */
	opts->transactions = typed.transactions && is_ete;
	opts->ptwrites = typed.ptwrites && is_ete;
	opts->cycles &= has_cycles;
	opts->quick = is_native ? opts->quick : 0;
	/* perf report reckons cycles from neighbouring entries. */
	if (has_cycles)
		opts->sum &= ~ITRACE_SUM_BRANCHES;
}

int cs_options__choose(struct cs_stage *stage, struct itrace_synth_opts *opts,
		       struct perf_session *session)
{
	*opts = *session->itrace_synth_opts;
	if (!opts->set)
		itrace_synth_opts__set_default(opts, opts->default_no_sample);

	/* With -g none, perf report prints no chains, but needs them for --children. */
	if ((opts->callchain || opts->add_callchain) && !symbol_conf.use_callchain &&
	    callchain_param.mode != CHAIN_NONE) {
		symbol_conf.use_callchain = true;
		if (callchain_register_param(&callchain_param) < 0)
			symbol_conf.use_callchain = opts->callchain = opts->add_callchain = false;
	}

	stage->opts = opts;
	stage->max_threads = default_threads();
	stage->samples->fast = (struct cs_fast_paths){ .cache = true, .sum = true, .skip = true };
	if (perf_config(read_config, stage))
		return -EINVAL;
	/* perf then names a guest's threads in a way of its own. */
	if (symbol_conf.guest_code)
		stage->samples->fast.cache = false;
	/* The log is to show each packet next to what came of it. */
	if (opts->log) {
		stage->max_threads = 0;
		stage->samples->fast.skip = false;
	}

	stage->timing = choose_timing(stage, session->evlist);
	drop_unserved(opts, stage);
	cs_attach__announce(session->evlist, opts);
	return 0;
}
