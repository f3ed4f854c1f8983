// SPDX-License-Identifier: GPL-2.0
/* intel_pt's log has the file, and the ring that is written only at an error. */
#include "log.h"
#include "decoder/element.h"
#include "decoder/packet.h"
#include "util/auxtrace.h"
#include "util/debug.h"
#include "util/event.h"
#include "util/intel-pt-decoder/intel-pt-log.h"
#include "util/thread.h"
#include "util/time-utils.h"

#define LOG_NAME "cs_etm"

static const struct itrace_synth_opts *log_opts;
static int last_cpu;

int cs_log__open(const struct itrace_synth_opts *opts)
{
	if (!opts->log)
		return 0;

	if (!(opts->log_plus_flags & AUXTRACE_LOG_FLG_USE_STDOUT))
		intel_pt_log_set_name(LOG_NAME);
	intel_pt_log_enable(opts->log_plus_flags & AUXTRACE_LOG_FLG_ON_ERROR,
			    opts->log_on_error_size);
	intel_pt_log("CoreSight decoding: packets are indented, after their offset and bytes\n");
	if (!intel_pt_log_fp()) {
		pr_err("CS ETM Trace: Cannot create " LOG_NAME ".log: %m\n");
		return -EIO;
	}
	log_opts = opts;
	last_cpu = -1;
	return 0;
}

int cs_log__close(void)
{
	if (!log_opts)
		return 0;

	log_opts = NULL;
	intel_pt_log_disable();
	if (!fflush(intel_pt_log_fp()) && !ferror(intel_pt_log_fp()))
		return 0;
	pr_err("CS ETM Trace: Cannot write all of the log.\n");
	return -EIO;
}

void cs_log__turn(int cpu)
{
	if (log_opts && cpu != last_cpu)
		intel_pt_log("CPU %d\n", cpu);
	last_cpu = cpu;
}

void cs_log__chunk(const struct cs_chunk *chunk, size_t skipped)
{
	intel_pt_log("chunk of %zu bytes, of which --time skips %zu, between records %zu and %zu\n",
		     chunk->input.size, skipped, chunk->earliest, chunk->latest);
}

static const char *packet_name(const u8 *bytes)
{
	static const struct {
		u8 last_header;
		const char *name;
	} names[] = {
		{ 0x01, "trace info" },
		{ 0x03, "timestamp" },
		{ 0x04, "trace on" },
		{ 0x06, "exception" },
		{ 0x07, "exception return" },
		{ 0x09, "instrumentation" },
		{ 0x0a, "transaction start" },
		{ 0x0b, "transaction commit" },
		{ 0x1f, "cycle count" },
		{ 0x2d, "commit" },
		{ 0x2f, "cancel" },
		{ 0x33, "mispredict" },
		{ 0x3f, "cancel" },
		{ 0x70, "ignore" },
		{ 0x7f, "event" },
		{ 0x81, "context" },
		{ 0x86, "address with context" },
		{ 0x88, "timestamp marker" },
		{ 0x9f, "address" },
		{ 0xaf, "Q" },
		{ 0xbf, "source address" },
		{ 0xff, "atoms" },
	};
	size_t i = 0;

	if (!bytes[0])
		return !bytes[1] ? "sync" : bytes[1] == 0x03 ? "discard" : "overflow";
	while (bytes[0] > names[i].last_header)
		i++;
	return names[i].name;
}

/* Returns the columns that they take. */
static int log_bytes(u64 offset, const u8 *bytes, size_t size)
{
	int width = 0;

	intel_pt_log("  %8" PRIx64 ":", offset);
	for (size_t i = 0; i < (size ?: 1); i++, width += 3)
		intel_pt_log(" %02x", bytes[i]);
	return width;
}

void cs_log__v7_packet(u64 offset, const u8 *bytes, size_t size)
{
	log_bytes(offset, bytes, size);
	intel_pt_log("%s\n", size ? "" : " not a packet");
}

void cs_log__packet(u64 offset, const u8 *bytes, size_t size)
{
	int width = log_bytes(offset, bytes, size);

	intel_pt_log("%*s %s", max(37 - width, 0), "", size ? packet_name(bytes) : "not a packet");
	if (size && bytes[0] >= CS_PACKET_ATOMS) {
		intel_pt_log(" ");
		for (u32 atoms = cs_packet__atoms(bytes[0]); atoms > CS_ATOMS_NONE; atoms >>= 1)
			intel_pt_log("%c", atoms & 1 ? 'E' : 'N');
	}
	intel_pt_log("\n");
}

void cs_log__step(struct cs_step step)
{
	do {
		intel_pt_log("ran %" PRIx64 "-%" PRIx64 ", %u instructions%s\n", step.ip,
			     cs_step__last_ip(&step), step.block->insns,
			     cs_step__taken(&step)		   ? ", branch taken" :
			     cs_insn__is_branch(&step.block->last) ? ", branch not taken" :
								     "");
	} while (cs_step__advance(&step));
}

void cs_log__event(const struct cs_event *event)
{
	static const char *const exceptions[] = {
		[CS_EXCEPTION_INTERRUPT] = "interrupt",
		[CS_EXCEPTION_CALL] = "call",
		[CS_EXCEPTION_FAULT] = "fault",
	};

	switch (event->type) {
	case CS_EVENT_RESUME:
		intel_pt_log("resume at %" PRIx64 ", EL%u, context ID %u, VMID %u\n", event->addr,
			     event->context.el, event->context.context_id, event->context.vmid);
		break;
	case CS_EVENT_ADDRESS:
		intel_pt_log("at %" PRIx64 "\n", event->addr);
		break;
	case CS_EVENT_TIMESTAMP:
		intel_pt_log("timestamp %" PRIu64 "\n", event->value);
		break;
	case CS_EVENT_CYCLES:
		intel_pt_log("%" PRIu64 " cycles\n", event->value);
		break;
	case CS_EVENT_EXCEPTION:
		intel_pt_log("exception: %s, to return to %" PRIx64 "\n",
			     exceptions[event->exception], event->addr);
		break;
	case CS_EVENT_GAP:
		intel_pt_log("gap%s\n", event->gap == CS_GAP_OFF ? ": tracing was off" : "");
		break;
	case CS_EVENT_END:
		intel_pt_log("end of the chunk\n");
		break;
	case CS_EVENT_NONE:
	case CS_EVENT_TX_START:
	case CS_EVENT_TX_COMMIT:
	case CS_EVENT_TX_FAIL:
	case CS_EVENT_INSTRUMENTATION:
	default:
		break;
	}
}

void cs_log__runner(const struct cs_runner *runner)
{
	intel_pt_log("running %s %d/%d%s\n", thread__comm_str(runner->thread), runner->pid,
		     runner->tid, runner->guest ? ", in a guest" : "");
}

void cs_log__record(const struct cs_record *record)
{
	if (!log_opts || (log_opts->log_minus_flags & AUXTRACE_LOG_FLG_ALL_PERF_EVTS))
		return;
	if (!(log_opts->log_plus_flags & AUXTRACE_LOG_FLG_ALL_PERF_EVTS) &&
	    perf_time__ranges_skip_sample(log_opts->ptime_range, log_opts->range_num, record->time))
		return;

	intel_pt_log("record at %" PRIu64 ": ", record->time);
	perf_event__fprintf(record->event, NULL, intel_pt_log_fp());
}

void cs_log__error(const struct cs_error *error, const char *message)
{
	intel_pt_log("error at %" PRIx64 ": %s\n", error->ip, message);
	if (log_opts && (log_opts->log_plus_flags & AUXTRACE_LOG_FLG_ON_ERROR))
		intel_pt_log_dump_buf();
}
