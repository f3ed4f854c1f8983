/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The front end: turns QEMU's blocks into what each CPU did. Every call, in either direction, is
 * on the thread of the CPU that it is about.
 */
#ifndef __BOARD_EXECUTION_H
#define __BOARD_EXECUTION_H

#include "etm-packets.h"

enum branch_kind {
	BRANCH_CONDITIONAL,
	BRANCH_DIRECT,
	BRANCH_INDIRECT,
	BRANCH_CALL,
	BRANCH_INDIRECT_CALL,
	BRANCH_RETURN,
	BRANCH_ERET,
	/* No branch, and never taken, but a trace unit gives it an atom. */
	BRANCH_ISB,
};

struct branch {
	/* The instruction, and the next one to run. */
	uint64_t from, to;
	enum branch_kind kind;
	bool taken;
	/* They differ only for an ERET. */
	uint8_t from_el, to_el;
};

struct exception {
	/* The preferred return address, as in ELR. */
	uint64_t return_addr;
	uint64_t vector;
	enum etm_exception type;
	uint8_t from_el, to_el;
};

/* Each is told once the next address is known, and before the instruction there runs. */
struct observer {
	/* Also those that are not taken. */
	void (*branch)(void *opaque, const struct branch *branch);
	void (*exception)(void *opaque, const struct exception *exception);
	/* Optional: observation begins at @addr. */
	void (*start)(void *opaque, uint64_t addr, unsigned int el);
};

enum observer_slot {
	OBSERVER_TRACE,
	OBSERVER_BRBE,
	/* After the buffer, which so records the branch at which a counter overflows. */
	OBSERVER_PMU,
	NR_OBSERVERS,
};

/*
 * Tell @observer what @cpu does from its next block on, or with NULL, stop at once. An observer
 * may call this. A CPU that nobody observes runs at nearly full speed.
 */
void execution__observe(unsigned int cpu, enum observer_slot slot, const struct observer *observer,
			void *opaque);

/* Tell this observer no more until the block of the next ERET, where it starts afresh. */
void execution__skip_to_eret(unsigned int cpu, enum observer_slot slot);

/* The instructions in the blocks that @cpu has begun while observed: the model's clock cycles. */
uint64_t execution__cycles(unsigned int cpu);

/* For the plugin's entry points. */
struct qemu_plugin_tb;
void execution__init(void);
void execution__translate(struct qemu_plugin_tb *tb);

#endif /* __BOARD_EXECUTION_H */
