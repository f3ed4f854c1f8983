// SPDX-License-Identifier: GPL-2.0
#include "dump.h"
#include "chunks.h"
#include "decoder/opencsd-tree.h"
#include "util/color.h"
#include "util/cs-etm.h"
#include <linux/err.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

static void print_line(const void *context __maybe_unused, const char *line, const int len)
{
	size_t end = len ? strlen(line) : 0;

	if (end)
		color_fprintf(stdout, PERF_COLOR_BLUE, "\t%s%s", line,
			      line[end - 1] == '\n' ? "" : "\n");
}

static int add_printer(dcd_tree_handle_t tree, const struct cs_unit *unit, u8 trace_id)
{
	int err = cs_opencsd__add_decoder(tree, &unit->config, trace_id,
					  OCSD_CREATE_FLG_PACKET_PROC);

	if (!err && ocsd_dt_set_pkt_protocol_printer(tree, trace_id, /*monitor=*/0))
		err = -EINVAL;
	return err;
}

/* An ID that no CPU is known to have is printed as the draining CPU's kind of trace. */
static int add_printers(dcd_tree_handle_t tree, const struct cs_metadata *metadata,
			const struct cs_fragment *fragment, const struct cs_unit *drain)
{
	bool added[CS_TRACE_IDS] = {};
	int err = 0;

	for (size_t at = 0; !err && at < fragment->size; at += CS_FRAME_SIZE) {
		struct cs_frame_survey survey;

		at += cs_frames__survey(fragment->data + at, fragment->size - at, &survey);
		for (int id = 1; !err && CS_IS_VALID_TRACE_ID(id); id++) {
			const struct cs_unit *unit;

			if (!survey.ids[id].end || added[id])
				continue;
			added[id] = true;
			unit = cs_metadata__source(metadata, drain, id) ?: drain;
			err = IS_ERR(unit) ? PTR_ERR(unit) : add_printer(tree, unit, id);
		}
	}
	return err;
}

static void print_packets(dcd_tree_handle_t tree, const struct cs_fragment *fragment)
{
	size_t size = fragment->size - (fragment->raw ? 0 : fragment->size % CS_FRAME_SIZE);
	u32 used = 1;

	for (size_t at = 0; at < size && used; at += used) {
		if (OCSD_DATA_RESP_IS_FATAL(ocsd_dt_process_data(
			    tree, OCSD_OP_DATA, fragment->ring_offset + at,
			    min_t(size_t, (size - at), (1 << 30)), fragment->data + at, &used)))
			break;
	}
}

static int dump_fragment(const struct cs_metadata *metadata, const struct cs_fragment *fragment)
{
	const struct cs_unit *drain = cs_fragment__drainer(metadata, fragment);
	dcd_tree_handle_t tree;
	int err = -EINVAL;

	tree = ocsd_create_dcd_tree(fragment->raw ? OCSD_TRC_SRC_SINGLE :
						    OCSD_TRC_SRC_FRAME_FORMATTED,
				    OCSD_DFRMTR_FRAME_MEM_ALIGN | OCSD_DFRMTR_RESET_ON_4X_FSYNC);
	if (!tree)
		return -ENOMEM;

	if (!ocsd_def_errlog_init(OCSD_ERR_SEV_ERROR, /*create_output_logger=*/1) &&
	    !ocsd_def_errlog_config_output(C_API_MSGLOGOUT_FLG_NONE, NULL) &&
	    !ocsd_def_errlog_set_strprint_cb(tree, NULL, print_line))
		err = fragment->raw ? add_printer(tree, drain, drain->trace_id) :
				      add_printers(tree, metadata, fragment, drain);
	if (!err) {
		putchar('\n');
		color_fprintf(stdout, PERF_COLOR_BLUE,
			      ". ... CoreSight %s Trace data: size %#zx bytes\n",
			      cs_opencsd__name(&drain->config), fragment->size);
		print_packets(tree, fragment);
	}
	ocsd_destroy_dcd_tree(tree);
	return err;
}

static int compare_file_offsets(const void *left, const void *right)
{
	const struct cs_fragment *a = left, *b = right;

	if (a->file_offset != b->file_offset)
		return a->file_offset < b->file_offset ? -1 : 1;
	return (a->ring_offset > b->ring_offset) - (a->ring_offset < b->ring_offset);
}

int cs_dump__up_to(struct cs_dump *dump, u64 file_offset)
{
	struct cs_fragment *fragments = dump->fragments->list.items;
	size_t nr = dump->fragments->list.nr;
	int err = 0;

	if (nr && !dump->is_sorted)
		qsort(fragments, nr, sizeof(*fragments), compare_file_offsets);
	dump->is_sorted = true;

	for (; !err && dump->done < nr && fragments[dump->done].file_offset <= file_offset;
	     dump->done++) {
		if (fragments[dump->done].size)
			err = dump_fragment(dump->metadata, &fragments[dump->done]);
	}
	return err;
}
