/* SPDX-License-Identifier: GPL-2.0 */
/*
 * What the plugin API lacks, by way of the symbols that QEMU exports for its own modules. Nothing
 * else in the plugin knows QEMU's internals. A CPU is named by QEMU's index.
 */
#ifndef __BOARD_QEMU_INTERNALS_H
#define __BOARD_QEMU_INTERNALS_H

#include <stddef.h>
#include <stdint.h>

#define MAX_CPUS 64

/* The encoding of a system register, or with @op0 of 1, of a system instruction. */
#define SYSREG(op0, op1, crn, crm, op2) \
	((op0) << 14 | (op1) << 11 | (crn) << 7 | (crm) << 3 | (op2))

/* Of the registers that EL1 and EL2 each have, that of @el. */
#define BANKED(el, crn, crm, op2) SYSREG(3, (el) == 2 ? 4 : 0, crn, crm, op2)
#define TTBR1_ELx(el)		  BANKED(el, 2, 0, 1)
#define TCR_ELx(el)		  BANKED(el, 2, 0, 2)
#define SPSR_ELx(el)		  BANKED(el, 4, 0, 0)
#define ELR_ELx(el)		  BANKED(el, 4, 0, 1)
#define ESR_ELx(el)		  BANKED(el, 5, 2, 0)
#define VBAR_ELx(el)		  BANKED(el, 12, 0, 0)
#define CONTEXTIDR_ELx(el)	  BANKED(el, 13, 0, 1)

#define HCR_EL2 SYSREG(3, 4, 1, 1, 0)

/* The callbacks run on the CPU's own thread, with no lock held. EL0 has no access. */
struct sysreg_ops {
	/* Without one of them, that access is undefined. A system instruction is a write. */
	uint64_t (*read)(void *opaque, unsigned int encoding);
	void (*write)(void *opaque, unsigned int encoding, uint64_t value);
};

/* 32-bit registers. The callbacks run on the accessing CPU's thread, with QEMU's big lock held. */
struct device_ops {
	uint32_t (*read)(void *opaque, unsigned int offset);
	void (*write)(void *opaque, unsigned int offset, uint32_t value);
};

#define DEVICE_SIZE 0x1000

/* Call this first. If QEMU is not one that we know, say so and return false. */
bool qemu__check(void);

/* While a CPU is being created: this first, and then the next three at will. */
void qemu__adopt_cpu(unsigned int cpu);
/* This replaces any register of QEMU's with that encoding. @ops must outlive the CPU. */
void qemu__define_sysreg(unsigned int cpu, unsigned int encoding, const struct sysreg_ops *ops,
			 void *opaque);
/* Set the four bits of ID_AA64DFR0_EL1 from bit @shift. */
void qemu__set_debug_feature(unsigned int cpu, unsigned int shift, unsigned int value);
/* Put a device at a physical address, in front of anything else there. */
void qemu__map_device(uint64_t addr, const struct device_ops *ops, void *opaque);

/* Physical memory, from any CPU's thread. Anything but RAM takes QEMU's big lock. */
bool qemu__is_ram(uint64_t addr);
void qemu__read_memory(uint64_t addr, void *data, size_t size);
void qemu__write_memory(uint64_t addr, const void *data, size_t size);

/*
 * The rest are for the CPU's own thread.
 *
 * Read one of QEMU's registers, with no access check and none of VHE's redirection. It must be in
 * the table in qemu-internals.c. One that this CPU lacks reads as 0.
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
