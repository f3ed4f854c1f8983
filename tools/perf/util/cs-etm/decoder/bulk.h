/* SPDX-License-Identifier: GPL-2.0 */
/* The parser's inner loop, for most of ETMv4 and ETE trace: atoms, addresses and timestamps. */
#ifndef __CS_ETM_DECODER_BULK_H
#define __CS_ETM_DECODER_BULK_H

#include "parser.h"
#include "shortcut.h"

/*
 * The most that one turn of the loop takes, of the window and of the elements. The caller does well
 * to make more of either at that point: a stretch that is cut in two makes runs that never recur.
 */
#define CS_BULK_BYTES (5 * CS_SHORTCUT_PAIRS + CS_PACKET_MAX)
#define CS_BULK_ROOM  (2 + CS_SHORTCUT_PAIRS / 4)

/* Call it before the other, on any thread and any number of times. */
void cs_bulk__init(void);

/*
 * With no element in doubt or incomplete: parse from @out up to @end, and stop at any other packet
 * or near the end of the window. *@end comes down by what shortcuts keep there. Returns the end of
 * what it wrote.
 */
struct cs_element *cs_bulk__parse(struct cs_parser *parser, struct cs_element *out,
				  struct cs_element **end);

#endif /* __CS_ETM_DECODER_BULK_H */
