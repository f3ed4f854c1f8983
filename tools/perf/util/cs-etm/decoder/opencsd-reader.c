// SPDX-License-Identifier: GPL-2.0
#include "opencsd-reader.h"
#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <stdlib.h>

/* We take the frames apart ourselves, so any valid ID will do. */
#define TRACE_ID 0x10

static bool may_be_source_address(const struct cs_opencsd_reader *reader, u64 index)
{
	u64 at = index - (reader->index - reader->pos);

	return at >= reader->len || (reader->window[at] >= 0xb0 && reader->window[at] <= 0xb9);
}

static ocsd_datapath_resp_t on_element(const void *context, const ocsd_trc_index_t index,
				       const u8 trace_id __maybe_unused,
				       const ocsd_generic_trace_elem *elem)
{
	struct cs_opencsd_reader *reader = (void *)context;

	if (reader->tail == CS_OPENCSD_QUEUE)
		return OCSD_RESP_FATAL_SYS_ERR;

	reader->queue[reader->tail++] = (struct cs_opencsd_element){
		.elem = *elem,
		.index = index,
		.packet_addr = reader->packet_addr,
		.is_source_address = may_be_source_address(reader, index),
	};
	if (elem->elem_type == OCSD_GEN_TRC_ELEM_TIMESTAMP ||
	    elem->elem_type == OCSD_GEN_TRC_ELEM_PE_CONTEXT)
		reader->one_by_one = 2;
	if (reader->one_by_one) {
		reader->one_by_one--;
		return OCSD_RESP_WAIT;
	}
	/* OpenCSD may send a few more after being asked to wait. */
	return reader->tail >= CS_OPENCSD_QUEUE / 2 ? OCSD_RESP_WAIT : OCSD_RESP_CONT;
}

static void on_etmv3_packet(const void *context, const ocsd_datapath_op_t op,
			    const ocsd_trc_index_t index __maybe_unused, const void *data,
			    const u32 size __maybe_unused, const u8 *bytes __maybe_unused)
{
	struct cs_opencsd_reader *reader = (void *)context;
	const ocsd_etmv3_pkt *packet = data;

	if (op == OCSD_OP_DATA && !packet->exception.bits.present)
		reader->packet_addr = packet->addr.val;
}

static u32 on_read(const void *context, const ocsd_vaddr_t addr,
		   const ocsd_mem_space_acc_t space __maybe_unused, const u32 size, u8 *buf)
{
	const struct cs_opencsd_reader *reader = context;

	return reader->decoder ? cs_space__read(reader->decoder->space, addr, buf, size) : 0;
}

struct cs_opencsd_reader *cs_opencsd_reader__new(const struct cs_config *config,
						 const struct cs_decoder *decoder)
{
	struct cs_opencsd_reader *reader = zalloc(sizeof(*reader));

	if (!reader)
		return NULL;

	reader->decoder = decoder;
	reader->tree = ocsd_create_dcd_tree(OCSD_TRC_SRC_SINGLE, 0);
	if (!reader->tree ||
	    cs_opencsd__add_decoder(reader->tree, config, TRACE_ID, OCSD_CREATE_FLG_FULL_DECODER) ||
	    ocsd_dt_set_gen_elem_outfn(reader->tree, on_element, reader) ||
	    (config->protocol == CS_PROTOCOL_ETMV3 &&
	     ocsd_dt_attach_packet_callback(reader->tree, 0, OCSD_C_API_CB_PKT_MON, on_etmv3_packet,
					    reader)) ||
	    ocsd_dt_add_callback_mem_acc(reader->tree, 0, ~0ULL, OCSD_MEM_SPACE_ANY, on_read,
					 reader)) {
		cs_opencsd_reader__delete(reader);
		return NULL;
	}
	return reader;
}

void cs_opencsd_reader__delete(struct cs_opencsd_reader *reader)
{
	if (reader && reader->tree)
		ocsd_destroy_dcd_tree(reader->tree);
	free(reader);
}

static ocsd_datapath_resp_t command(struct cs_opencsd_reader *reader, ocsd_datapath_op_t op)
{
	return ocsd_dt_process_data(reader->tree, op, 0, 0, NULL, NULL);
}

void cs_opencsd_reader__start(struct cs_opencsd_reader *reader, const struct cs_input *input)
{
	command(reader, OCSD_OP_RESET);
	reader->input = *input;
	reader->waiting = reader->ended = false;
	reader->index = reader->packet_addr = 0;
	reader->pos = reader->len = 0;
	reader->head = reader->tail = 0;
}

static ocsd_datapath_resp_t feed(struct cs_opencsd_reader *reader)
{
	ocsd_datapath_resp_t resp;
	u32 used = 0;

	if (reader->pos == reader->len) {
		reader->pos = 0;
		reader->len = cs_input__read(&reader->input, reader->window,
					     sizeof(reader->window));
	}
	if (!reader->len) {
		reader->ended = true;
		return command(reader, OCSD_OP_EOT);
	}

	resp = ocsd_dt_process_data(reader->tree, OCSD_OP_DATA, reader->index,
				    reader->len - reader->pos, reader->window + reader->pos, &used);
	if (OCSD_DATA_RESP_IS_FATAL(resp) && !used)
		used = 1;
	reader->pos += used;
	reader->index += used;
	return resp;
}

struct cs_opencsd_element *cs_opencsd_reader__peek(struct cs_opencsd_reader *reader)
{
	static const ocsd_generic_trace_elem damage = {
		.elem_type = OCSD_GEN_TRC_ELEM_NO_SYNC,
		.unsync_eot_info = UNSYNC_BAD_PACKET,
	};

	while (reader->head == reader->tail) {
		ocsd_datapath_resp_t resp;

		if (reader->ended && !reader->waiting)
			return NULL;

		reader->head = reader->tail = 0;
		resp = reader->waiting ? command(reader, OCSD_OP_FLUSH) : feed(reader);
		reader->waiting = OCSD_DATA_RESP_IS_WAIT(resp);
		if (OCSD_DATA_RESP_IS_FATAL(resp)) {
			command(reader, OCSD_OP_RESET);
			reader->tail = min(reader->tail, CS_OPENCSD_QUEUE - 1U);
			on_element(reader, reader->index, TRACE_ID, &damage);
		}
	}
	return &reader->queue[reader->head];
}
