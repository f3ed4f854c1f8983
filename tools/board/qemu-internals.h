/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the plugin API lacks, by way of the symbols that QEMU exports for its own modules. Nothing
 * else in the plugin knows QEMU's internals. A CPU is named by QEMU's index.
 */
#ifndef __BOARD_QEMU_INTERNALS_H
#define __BOARD_QEMU_INTERNALS_H

#include <stdbool.h>
#include <stdint.h>

#define MAX_CPUS 64

/* The encoding of a system register, or with @op0 of 1, of a system instruction. */
#define SYSREG(op0, op1, crn, crm, op2) ((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

/* The callbacks run on the CPU's own thread, with no lock held. EL0 has no access. */
struct sysreg_ops {
	/* Without one of them, that access is undefined. A system instruction is a write. */
	uint64_t (*read)(void *opaque, unsigned int encoding);
	void (*write)(void *opaque, unsigned int encoding, uint64_t value);
};

/* Call this first. If QEMU is not one that we know, say so and return false. */
bool qemu__check(void);

/* While a CPU is being created: this first, and then the next two at will. */
void qemu__adopt_cpu(unsigned int cpu);
/* This replaces any register of QEMU's with that encoding. @ops must outlive the CPU. */
void qemu__define_sysreg(unsigned int cpu, unsigned int encoding, const struct sysreg_ops *ops,
			 void *opaque);
/* Set the four bits of ID_AA64DFR0_EL1 from bit @shift. */
void qemu__set_debug_feature(unsigned int cpu, unsigned int shift, unsigned int value);

/*
 * The rest are for the CPU's own thread.
 *
 * Read a register that QEMU has, or that was defined above, with no access check and none of
 * VHE's redirection. One that does not exist reads as 0. It must not be one that needs QEMU's big
 * lock, as the timers and the PMU's counters do.
 */
uint64_t qemu__read_sysreg(unsigned int cpu, unsigned int encoding);
/* This is right only at the start of a block. */
uint64_t qemu__pc(unsigned int cpu);
unsigned int qemu__el(unsigned int cpu);
/* CNTPCT_EL0. */
uint64_t qemu__counter(unsigned int cpu);

/* Drive private interrupt @intid, from 16 to 31. This takes QEMU's big lock. */
void qemu__set_ppi(unsigned int cpu, unsigned int intid, bool level);

#endif /* __BOARD_QEMU_INTERNALS_H */
