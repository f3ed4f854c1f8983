/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Elements that wait to be committed or cancelled. The trace counts "P0" elements: each atom,
 * exception, Q and source address, and on some trace units the start of a transaction.
 */
#ifndef __CS_ETM_DECODER_SPECULATION_H
#define __CS_ETM_DECODER_SPECULATION_H

#include "config.h"
#include "element.h"

#define CS_SPECULATION_SIZE 1024

struct cs_speculation {
	u32 max_depth;
	bool tx_start_is_p0;
	/* P0 elements in doubt, the oldest @unseen of which came before the trace began. */
	u32 depth, unseen;
	/* P0 elements in the queue that are committed. */
	u32 committed;
	/* Free-running. */
	u32 head, tail;
	/* A flow element here has atoms or an address, never both. */
	struct cs_element queue[CS_SPECULATION_SIZE];
};

void cs_speculation__init(struct cs_speculation *spec, const struct cs_config *config);

/* The trace begins with @depth elements in doubt. */
void cs_speculation__begin(struct cs_speculation *spec, u32 depth);

/*
 * These return false if the trace asks for the impossible. Everything that can leave must have been
 * taken before the next packet's elements are added.
 */
bool cs_speculation__add(struct cs_speculation *spec, const struct cs_element *element);
bool cs_speculation__commit(struct cs_speculation *spec, u32 count);
bool cs_speculation__cancel(struct cs_speculation *spec, u32 count);
bool cs_speculation__mispredict(struct cs_speculation *spec);

/* Cancel all that is in doubt. There is then room for one more element. */
void cs_speculation__discard(struct cs_speculation *spec);

/* Commit what the greatest depth implies. Call it after each packet. */
void cs_speculation__settle(struct cs_speculation *spec);

/* Take the oldest element, if it is no longer in doubt. */
bool cs_speculation__take(struct cs_speculation *spec, struct cs_element *element);

#endif /* __CS_ETM_DECODER_SPECULATION_H */
