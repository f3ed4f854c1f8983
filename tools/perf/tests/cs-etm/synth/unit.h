/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's trace unit: an encoder, and the registers that tell a decoder how it is set up. */
#ifndef __CS_ETM_SYNTH_UNIT_H
#define __CS_ETM_SYNTH_UNIT_H

#include "../board/etm.h"
#include "util/cs-etm/decoder/config.h"
#include "words.h"

struct synth_unit {
	struct etm etm;
	struct cs_config config;
	u32 cpu;
	u32 sink;
	u8 trace_id;
	/* The ID in the metadata, which a HW_ID record overrides. */
	u8 legacy_id;
	/* Its sink is a TRBE, which writes no frames. */
	bool raw;
	/* Its timestamps are not from the clock that perf's times come from. */
	bool physical_time;
	/* How many more parameters its metadata has than usual. It may be negative. */
	int extra_params;
};

/* Set up @unit from the options in @words, which Documentation/testing.md lists. */
void synth_unit__parse(struct synth_unit *unit, u32 cpu, struct words *words);

/* The same from text. Returns 0, or -1 after a message. */
int synth_unit__init(struct synth_unit *unit, u32 cpu, const char *options);

static inline void synth_unit__exit(struct synth_unit *unit)
{
	bytes__exit(&unit->etm.packets.out);
}

#endif /* __CS_ETM_SYNTH_UNIT_H */
