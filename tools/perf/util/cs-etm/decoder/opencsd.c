// SPDX-License-Identifier: GPL-2.0
/* OpenCSD as an engine: it follows the code, and we put what it finds in our terms. */
#include "engines.h"
#include "exception.h"
#include "opencsd-reader.h"
#include "packet.h"
#include <errno.h>
#include <linux/err.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>

/* Besides the caller's landmarks, we look ahead for where execution resumes. */
#define LANDMARK_CODE CS_NR_LANDMARKS

/* A second decoder that runs ahead, with no code, as far as the next landmark. */
struct scout {
	struct cs_opencsd_reader *reader;
	bool started;
	u64 gap_index;
};

struct opencsd {
	struct cs_decoder decoder;
	struct cs_config config;
	struct cs_code *code;
	struct cs_input input;
	struct cs_opencsd_reader *reader;
	struct scout scouts[LANDMARK_CODE + 1];
	struct cs_context context;
	bool in_gap, starts_unsynced;
	/* A CS_EVENT_RESUME is owed before the next code. */
	bool resume;
	/* An overflow has been reported, and OpenCSD will tell of it again as tracing restarts. */
	bool overflowed;
	/* Of the last element taken. */
	u64 index;
	/* Where the last range leads, or 0 if it does not say, and its instruction set. */
	u64 next_ip;
	enum cs_isa isa;
};

static unsigned int exception_type(const struct opencsd *d, const ocsd_generic_trace_elem *elem)
{
	return cs_config__is_v7(&d->config) ? cs_exception__v7_to_etmv4(elem->exception_number) :
					      elem->exception_number;
}

static enum cs_exception exception_kind(const struct opencsd *d,
					const ocsd_generic_trace_elem *elem)
{
	return cs_exception__from_etmv4(exception_type(d, elem));
}

static enum cs_isa isa_of(const ocsd_generic_trace_elem *elem)
{
	if (elem->isa == ocsd_isa_aarch64)
		return CS_ISA_A64;
	return elem->isa == ocsd_isa_thumb2 ? CS_ISA_T32 : CS_ISA_A32;
}

static bool is_landmark(const struct opencsd *d, const struct cs_opencsd_element *element,
			int landmark)
{
	ocsd_gen_trc_elem_t type = element->elem.elem_type;

	if (element->index <= d->index)
		return false;
	if (landmark == CS_LANDMARK_TIMESTAMP)
		return type == OCSD_GEN_TRC_ELEM_TIMESTAMP;
	if (type == OCSD_GEN_TRC_ELEM_EXCEPTION)
		return landmark == LANDMARK_CODE ||
		       exception_kind(d, &element->elem) == CS_EXCEPTION_CALL;
	return landmark == LANDMARK_CODE &&
	       (type == OCSD_GEN_TRC_ELEM_ADDR_NACC || type == OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH);
}

/* The first @landmark after the last element taken: NULL if there is none, or an ERR_PTR(). */
static const struct cs_opencsd_element *scout_for(struct opencsd *d, int landmark)
{
	struct scout *scout = &d->scouts[landmark];
	const struct cs_opencsd_element *element;

	if (!scout->reader)
		scout->reader = cs_opencsd_reader__new(&d->config, NULL);
	if (!scout->reader)
		return ERR_PTR(-ENOMEM);
	if (!scout->started) {
		cs_opencsd_reader__start(scout->reader, &d->input);
		scout->started = true;
		scout->gap_index = 0;
	}

	while ((element = cs_opencsd_reader__peek(scout->reader))) {
		if (is_landmark(d, element, landmark))
			return element;
		if (element->elem.elem_type == OCSD_GEN_TRC_ELEM_TRACE_ON)
			scout->gap_index = element->index;
		cs_opencsd_reader__pop(scout->reader);
	}
	return NULL;
}

static void gap(struct opencsd *d, struct cs_event *event, enum cs_gap cause, u64 addr)
{
	*event = (struct cs_event){
		.type = CS_EVENT_GAP, .gap = cause, .addr = addr, .value = addr
	};
	d->in_gap = d->resume = true;
	d->next_ip = 0;
}

static void resume(struct opencsd *d, struct cs_event *event, u64 addr)
{
	*event = (struct cs_event){ .type = CS_EVENT_RESUME, .addr = addr, .context = d->context };
	d->resume = false;
}

/*
 * OpenCSD gives an address only with what it has found there, but a scout finds nothing. If it
 * finds that no code runs before the next gap, there is nothing to resume.
 */
static void resume_ahead(struct opencsd *d, struct cs_event *event)
{
	const struct cs_opencsd_element *next = scout_for(d, LANDMARK_CODE);
	u64 addr;

	if (!next || d->scouts[LANDMARK_CODE].gap_index > d->index)
		return;

	if (IS_ERR(next) || next->is_source_address ||
	    (!d->in_gap && cs_config__uses_return_stack(&d->config)))
		addr = 0;
	else if (next->elem.elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION)
		addr = next->elem.en_addr;
	else
		addr = next->elem.st_addr;
	resume(d, event, addr);
}

/* Make a step of the start of the range, and shorten the range. Returns 1, 0 at a gap, or errno. */
static int take_range(struct opencsd *d, ocsd_generic_trace_elem *range, struct cs_step *step,
		      struct cs_event *event)
{
	const struct cs_mapping *mapping = cs_space__resolve(d->decoder.space, range->st_addr,
							     false);
	u64 size = range->en_addr - range->st_addr;
	const struct cs_block *block;

	if (IS_ERR(mapping))
		block = ERR_PTR(PTR_ERR(mapping));
	else
		block = cs_code__block(d->code, mapping->image, range->st_addr - mapping->start,
				       isa_of(range), min_t(u64, size, CS_BLOCK_MAX_SIZE));
	if (PTR_ERR(block) == -ENOENT) {
		gap(d, event, CS_GAP_UNREADABLE, range->st_addr);
		range->st_addr = range->en_addr;
		return 0;
	}
	if (IS_ERR(block))
		return PTR_ERR(block);

	d->decoder.insns += block->insns;
	*step = (struct cs_step){
		.block = block,
		.ip = range->st_addr,
		.insns = d->decoder.insns,
		.atoms = 2 | (block->size == size && range->last_instr_exec),
	};
	step->branches = cs_step__taken(step);

	range->st_addr += block->size;
	d->in_gap = false;
	d->isa = block->isa;
	d->resume = step->branches && block->last.kind == CS_INSN_ERET;
	if (!step->branches)
		d->next_ip = range->st_addr;
	else
		d->next_ip = block->last.indirect ?
				     0 :
				     cs_step__last_ip(step) + block->last.displacement;
	return 1;
}

static void take_context(struct opencsd *d, const struct cs_opencsd_element *element,
			 struct cs_event *event)
{
	const ocsd_pe_context *pe = &element->elem.context;
	bool v7 = cs_config__is_v7(&d->config);
	struct cs_context context = d->context;

	/* ETMv3 and PTM trace no exception level, and OpenCSD leaves rubbish in its place. */
	context.el = v7 ? CS_EL_UNKNOWN : pe->exception_level;
	context.aarch32 = v7 || !pe->bits64;
	if (pe->ctxt_id_valid) {
		context.context_id = pe->context_id;
		context.has_context_id = true;
	}
	if (pe->vmid_valid) {
		context.vmid = pe->vmid;
		context.has_vmid = true;
	}
	d->resume |= !cs_context__equal(&context, &d->context);
	d->context = context;
	d->isa = isa_of(&element->elem);
	if (d->resume && (d->next_ip || v7))
		resume(d, event, d->next_ip);
	else if (d->resume)
		resume_ahead(d, event);
}

static u64 return_address(const struct opencsd *d, const struct cs_opencsd_element *element)
{
	if (element->elem.excep_ret_addr)
		return element->elem.en_addr;
	return d->next_ip ?: element->packet_addr;
}

static enum cs_gap unsync_cause(unsync_info_t reason)
{
	if (reason == UNSYNC_OVERFLOW)
		return CS_GAP_OVERFLOW;
	return reason == UNSYNC_BAD_PACKET || reason == UNSYNC_UNKNOWN ? CS_GAP_DAMAGED :
									 CS_GAP_OFF;
}

/* Set @event from any element but a range, or leave it alone. */
static void take_event(struct opencsd *d, const struct cs_opencsd_element *element,
		       struct cs_event *event)
{
	static const enum cs_event_type transactions[] = {
		[OCSD_MEM_TRANS_TRACE_INIT] = CS_EVENT_TX_START,
		[OCSD_MEM_TRANS_START] = CS_EVENT_TX_START,
		[OCSD_MEM_TRANS_COMMIT] = CS_EVENT_TX_COMMIT,
		[OCSD_MEM_TRANS_FAIL] = CS_EVENT_TX_FAIL,
	};
	const ocsd_generic_trace_elem *elem = &element->elem;

	/* As an int, since each release of OpenCSD has more types. */
	switch ((int)elem->elem_type) {
	case OCSD_GEN_TRC_ELEM_NO_SYNC:
		gap(d, event, unsync_cause(elem->unsync_eot_info), 0);
		d->overflowed |= event->gap == CS_GAP_OVERFLOW;
		break;
	case OCSD_GEN_TRC_ELEM_TRACE_ON:
		gap(d, event,
		    elem->trace_on_reason == TRACE_ON_OVERFLOW && !d->overflowed ? CS_GAP_OVERFLOW :
										   CS_GAP_OFF,
		    0);
		d->overflowed = false;
		break;
	case OCSD_GEN_TRC_ELEM_ADDR_NACC:
		gap(d, event, CS_GAP_UNREADABLE, elem->st_addr);
		break;
	case OCSD_GEN_TRC_ELEM_I_RANGE_NOPATH:
	case OCSD_GEN_TRC_ELEM_ADDR_UNKNOWN:
		if (!d->in_gap)
			gap(d, event, CS_GAP_NO_PATH, d->next_ip);
		break;
	case OCSD_GEN_TRC_ELEM_PE_CONTEXT:
		take_context(d, element, event);
		break;
	case OCSD_GEN_TRC_ELEM_EXCEPTION:
		*event = (struct cs_event){ .type = CS_EVENT_EXCEPTION,
					    .exception = exception_kind(d, elem),
					    .isa = d->isa,
					    .addr = return_address(d, element) };
		event->value = exception_type(d, elem);
		d->in_gap = false;
		d->next_ip = 0;
		break;
	case OCSD_GEN_TRC_ELEM_TIMESTAMP:
		*event = (struct cs_event){ .type = CS_EVENT_TIMESTAMP,
					    .value = cs_config__plain_time(&d->config,
									   elem->timestamp) };
		d->resume = true;
		break;
	case OCSD_GEN_TRC_ELEM_CYCLE_COUNT:
		*event = (struct cs_event){ .type = CS_EVENT_CYCLES, .value = elem->cycle_count };
		break;
	case OCSD_GEN_TRC_ELEM_MEMTRANS:
		*event = (struct cs_event){ .type = transactions[elem->mem_trans] };
		break;
	default:
		break;
	}
}

static int opencsd__run(struct cs_decoder *decoder, struct cs_step *steps, int room,
			struct cs_event *event)
{
	struct opencsd *d = container_of(decoder, struct opencsd, decoder);
	int count = 0;

	event->type = CS_EVENT_NONE;

	while (event->type == CS_EVENT_NONE && count < room) {
		struct cs_opencsd_element *element = cs_opencsd_reader__peek(d->reader);
		ocsd_generic_trace_elem *elem = element ? &element->elem : NULL;
		bool is_range = elem && elem->elem_type == OCSD_GEN_TRC_ELEM_INSTR_RANGE &&
				elem->st_addr < elem->en_addr;

		if (d->starts_unsynced) {
			d->starts_unsynced = false;
			gap(d, event, CS_GAP_UNSYNCED, 0);
		} else if (!elem) {
			event->type = CS_EVENT_END;
		} else if (d->resume &&
			   (is_range || elem->elem_type == OCSD_GEN_TRC_ELEM_EXCEPTION)) {
			resume(d, event, is_range ? elem->st_addr : return_address(d, element));
		} else if (is_range) {
			int ret = take_range(d, elem, &steps[count], event);

			if (ret < 0)
				return ret;
			count += ret;
		} else {
			d->index = element->index;
			take_event(d, element, event);
			cs_opencsd_reader__pop(d->reader);
		}
	}
	decoder->unread = d->reader->input.size;
	return count;
}

static int opencsd__look_ahead(struct cs_decoder *decoder, enum cs_landmark landmark,
			       struct cs_sighting *sighting)
{
	struct opencsd *d = container_of(decoder, struct opencsd, decoder);
	const struct cs_opencsd_element *next = scout_for(d, landmark);

	if (IS_ERR(next))
		return PTR_ERR(next);

	*sighting = (struct cs_sighting){
		.found = next,
		.beyond_gap = d->scouts[landmark].gap_index > d->index,
		.timestamp = next ? cs_config__plain_time(&d->config, next->elem.timestamp) : 0,
	};
	return 0;
}

/* In every protocol, trace starts with some zero bytes and 0x80. */
static bool starts_unsynced(struct cs_input input)
{
	u8 bytes[CS_FRAME_SIZE];
	size_t size;

	while ((size = cs_input__read(&input, bytes, sizeof(bytes)))) {
		for (size_t i = 0; i < size; i++) {
			if (bytes[i] && bytes[i] != CS_PACKET_IGNORE)
				return bytes[i] != 0x80;
		}
	}
	return false;
}

static int opencsd__start(struct cs_decoder *decoder, const struct cs_input *input)
{
	struct opencsd *d = container_of(decoder, struct opencsd, decoder);

	d->input = *input;
	d->starts_unsynced = starts_unsynced(*input);
	d->context = (struct cs_context){ .el = CS_EL_UNKNOWN,
					  .aarch32 = cs_config__is_v7(&d->config) };
	d->in_gap = d->resume = true;
	d->overflowed = false;
	d->index = d->next_ip = 0;
	for (int i = 0; i <= LANDMARK_CODE; i++)
		d->scouts[i].started = false;
	cs_opencsd_reader__start(d->reader, input);
	return 0;
}

static void opencsd__delete(struct cs_decoder *decoder)
{
	struct opencsd *d = container_of(decoder, struct opencsd, decoder);

	for (int i = 0; i <= LANDMARK_CODE; i++)
		cs_opencsd_reader__delete(d->scouts[i].reader);
	cs_opencsd_reader__delete(d->reader);
	free(d);
}

struct cs_decoder *cs_opencsd__new(const struct cs_config *config, struct cs_code *code)
{
	static const struct cs_decoder_ops ops = {
		.start = opencsd__start,
		.run = opencsd__run,
		.look_ahead = opencsd__look_ahead,
		.delete = opencsd__delete,
	};
	struct opencsd *d = zalloc(sizeof(*d));

	if (!d)
		return NULL;

	d->decoder.ops = &ops;
	d->config = *config;
	d->code = code;
	d->reader = cs_opencsd_reader__new(config, &d->decoder);
	if (!d->reader) {
		free(d);
		return NULL;
	}
	return &d->decoder;
}
