/* SPDX-License-Identifier: GPL-2.0 */
/* Where a trace unit's bytes go. */
#ifndef __BOARD_SINK_H
#define __BOARD_SINK_H

#include "bytes.h"

/* This is the first member of each kind of sink. */
struct sink {
	/* Empty @trace, on its CPU's thread. A sink that is stopped drops it. */
	void (*take)(struct sink *sink, uint8_t trace_id, struct bytes *trace);
};

#endif /* __BOARD_SINK_H */
