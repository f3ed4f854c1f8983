/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Writes ETMv4 and ETE packets, each in its shortest form. It checks nothing, so it can also write
 * trace that makes no sense. Bit 0 of an address is set for T32 code.
 */
#ifndef __BOARD_ETM_PACKETS_H
#define __BOARD_ETM_PACKETS_H

#include "bytes.h"
#include <stdbool.h>

#define ETM_HISTORY 3

/* Zero it and set the options. The caller takes trace from @out, and frees that at the end. */
struct etm_packets {
	struct bytes out;

	bool ete;
	/* TRCIDR0.COMMOPT is clear: cycle counts carry a number of elements to commit. */
	bool cycles_commit;
	unsigned int vmid_bytes;
	/* TRCIDR8: how many elements may be unresolved. */
	unsigned int max_speculation;
	/* The least cycle count, or 0 with cycle counting off. */
	unsigned int cycle_threshold;

	/* Read-only: the elements not yet committed, and the bytes since the last sync. */
	unsigned int unresolved;
	size_t since_sync;

	/* Private. */
	uint64_t atoms;
	unsigned int nr_atoms;
	uint64_t history[ETM_HISTORY];
	uint64_t timestamp;
	bool has_timestamp;
};

struct etm_context {
	uint32_t context_id;
	uint32_t vmid;
	uint8_t el;
	bool aarch32;
	bool has_context_id;
	bool has_vmid;
};

enum etm_exception {
	ETM_EXCEPTION_CALL = 2,
	ETM_EXCEPTION_TRAP = 3,
	ETM_EXCEPTION_SERROR = 4,
	ETM_EXCEPTION_BREAKPOINT = 6,
	ETM_EXCEPTION_WATCHPOINT = 7,
	ETM_EXCEPTION_ALIGNMENT = 10,
	ETM_EXCEPTION_INSN_ABORT = 11,
	ETM_EXCEPTION_DATA_ABORT = 12,
	ETM_EXCEPTION_IRQ = 14,
	ETM_EXCEPTION_FIQ = 15,
};

/* Atoms are held back to be packed, until another packet or etm_packets__flush(). */
void etm_packets__atom(struct etm_packets *p, bool taken);
void etm_packets__flush(struct etm_packets *p);

/* Any byte, after the atoms so far. */
void etm_packets__byte(struct etm_packets *p, uint8_t byte);

/* An alignment sync and a trace info, after which no packet depends on an earlier one. */
void etm_packets__sync(struct etm_packets *p);
void etm_packets__trace_on(struct etm_packets *p);
/* Both drop the unresolved elements. */
void etm_packets__overflow(struct etm_packets *p);
void etm_packets__discard(struct etm_packets *p);

void etm_packets__address(struct etm_packets *p, uint64_t addr);
void etm_packets__context(struct etm_packets *p, const struct etm_context *context);
void etm_packets__address_context(struct etm_packets *p, uint64_t addr,
				  const struct etm_context *context);

void etm_packets__exception(struct etm_packets *p, enum etm_exception type, uint64_t return_addr);
/* This follows the atom of an ERET. ETE has no such packet, so there it writes nothing. */
void etm_packets__exception_return(struct etm_packets *p);

void etm_packets__timestamp(struct etm_packets *p, uint64_t timestamp);
void etm_packets__timestamp_marker(struct etm_packets *p);
/* @cycles is at least the threshold. @commit counts only with cycles_commit. */
void etm_packets__cycles(struct etm_packets *p, uint32_t cycles, unsigned int commit);

/* Commit the oldest @count unresolved elements. */
void etm_packets__commit(struct etm_packets *p, unsigned int count);
/* Cancel the newest @count, which may be 0, and then perhaps invert the newest atom left. */
void etm_packets__cancel(struct etm_packets *p, unsigned int count, bool mispredict);

/* @count instructions ran by an unstated path, and led to @addr. */
void etm_packets__q(struct etm_packets *p, uint32_t count, uint64_t addr);

/* The rest are ETE's. The branch at @addr was taken, and none on the way to it. */
void etm_packets__source_address(struct etm_packets *p, uint64_t addr);
/* For a unit with TRCIDR0.COMMTRANS set, where a start needs no commit. */
void etm_packets__transaction_start(struct etm_packets *p);
void etm_packets__transaction_commit(struct etm_packets *p);
void etm_packets__transaction_fail(struct etm_packets *p);
void etm_packets__instrumentation(struct etm_packets *p, uint8_t el, uint64_t value);

#endif /* __BOARD_ETM_PACKETS_H */
