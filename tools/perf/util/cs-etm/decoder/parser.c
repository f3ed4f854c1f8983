// SPDX-License-Identifier: GPL-2.0
#include "parser.h"
#include "bulk.h"
#include "decoder.h"
#include "packet.h"
#include <linux/kernel.h>
#include <string.h>

void cs_parser__init(struct cs_parser *parser, const struct cs_config *config,
		     const struct cs_input *input)
{
	cs_bulk__init();
	memset(parser, 0, offsetof(struct cs_parser, window));
	parser->config = *config;
	parser->input = *input;
	parser->await_marker = cs_config__has_timestamp_markers(config);
	cs_speculation__init(&parser->spec, config);
}

static void refill(struct cs_parser *parser)
{
	size_t size;

	parser->window_offset += parser->pos;
	parser->len -= parser->pos;
	memmove(parser->window, parser->window + parser->pos, parser->len);
	parser->pos = 0;
	do {
		size = cs_input__read(&parser->input, parser->window + parser->len,
				      CS_PARSER_WINDOW - parser->len);
		parser->len += size;
	} while (size && parser->len < CS_BULK_BYTES);
	parser->at_end = !size;
	memset(parser->window + parser->len, 0, CS_PACKET_MAX);
}

static size_t async_size(const struct cs_parser *parser)
{
	return cs_config__is_v7(&parser->config) ? CS_V7_ASYNC_SIZE : CS_ASYNC_SIZE;
}

static void seek_sync(struct cs_parser *parser)
{
	const u8 *next = parser->window + parser->pos, *end = parser->window + parser->len;
	bool is_v7 = cs_config__is_v7(&parser->config);
	size_t size = async_size(parser);
	const u8 *sync = memmem(next, end - next, cs_packet__async_of(size), size);

	if (sync)
		end = sync;
	else if (!parser->at_end)
		end -= size - 1;

	for (; !parser->reported && next < end; next++) {
		if (*next && *next != (is_v7 ? CS_V7_PACKET_IGNORE : CS_PACKET_IGNORE))
			cs_packet__gap(parser, CS_GAP_UNSYNCED, CS_SYNC_NONE);
	}

	parser->pos = end - parser->window;
	if (sync)
		parser->sync = CS_SYNC_ALIGNED;
}

static void parse_packet(struct cs_parser *parser)
{
	const u8 *bytes = parser->window + parser->pos;
	size_t left = parser->len - parser->pos, size = cs_packet__read(parser, bytes, left);

	if (parser->config.log_packet && size <= left)
		parser->config.log_packet(parser->window_offset + parser->pos, bytes, size);

	if (size && size <= left) {
		if (!bytes[0] && size == async_size(parser))
			parser->async_offset = parser->window_offset + parser->pos;
		parser->pos += size;
	} else if (size) {
		/* The input ends within the packet, or in the zeros that pad a buffer. */
		if (bytes[0])
			cs_packet__gap(parser, CS_GAP_UNSYNCED, CS_SYNC_NONE);
		parser->pos = parser->len;
	} else {
		cs_packet__gap(parser, CS_GAP_DAMAGED, CS_SYNC_NONE);
		parser->pos++;
	}
}

/* Join an address to the atoms before it, which is the form that the decoder is quickest at. */
static bool join(struct cs_element *first, const struct cs_element *second)
{
	if (first->type != CS_ELEMENT_FLOW || second->type != CS_ELEMENT_FLOW ||
	    (first->atoms & CS_ATOMS_TARGET) || !(second->atoms & CS_ATOMS_TARGET))
		return false;

	first->atoms |= CS_ATOMS_TARGET;
	first->value = second->value;
	return true;
}

/* Have the last sync's address and timestamp come? Atoms may precede the timestamp. */
static bool is_past_sync(const struct cs_parser *parser)
{
	return parser->window[parser->pos] >= CS_PACKET_ATOMS &&
	       (parser->timestamp || !cs_config__has_timestamps(&parser->config));
}

static bool can_parse_bulk(const struct cs_parser *parser)
{
	const struct cs_config *config = &parser->config;

	return parser->sync == CS_SYNC_FULL && parser->incomplete.type == CS_ELEMENT_FLOW &&
	       parser->len >= CS_BULK_BYTES && !parser->spec.max_depth && config->quick < 2 &&
	       !config->log_packet && !cs_config__is_v7(config);
}

size_t cs_parser__parse(struct cs_parser *parser, struct cs_element *first, size_t room)
{
	struct cs_element *out = first, *end = first + room;

	while (out < end) {
		if (cs_speculation__take(&parser->spec, out)) {
			out += out == first || !join(out - 1, out);
		} else if (parser->len - parser->pos < CS_BULK_BYTES && !parser->at_end) {
			refill(parser);
		} else if (parser->pos == parser->len && parser->spec.depth) {
			cs_speculation__discard(&parser->spec);
		} else if (parser->pos == parser->len && parser->v7.atoms) {
			cs_packet_v7__flush(parser);
		} else if (parser->pos == parser->len) {
			*out++ = (struct cs_element){ .type = CS_ELEMENT_END };
			break;
		} else if (parser->sync == CS_SYNC_NONE) {
			seek_sync(parser);
		} else if (parser->config.quick > 1 && is_past_sync(parser)) {
			parser->sync = CS_SYNC_NONE;
			parser->reported = true;
		} else {
			if (can_parse_bulk(parser))
				out = cs_bulk__parse(parser, out, &end);
			if (out > first && (size_t)(end - out) < CS_BULK_ROOM)
				break;
			if (parser->len - parser->pos >= CS_BULK_BYTES || parser->at_end)
				parse_packet(parser);
		}
	}
	return out - first;
}
