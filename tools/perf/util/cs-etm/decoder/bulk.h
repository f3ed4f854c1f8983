/* SPDX-License-Identifier: GPL-2.0 */
/* The parser's inner loop, for most of ETMv4 and ETE trace: atoms, addresses and timestamps. */
#ifndef __CS_ETM_DECODER_BULK_H
#define __CS_ETM_DECODER_BULK_H

#include "parser.h"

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
