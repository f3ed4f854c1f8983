/* SPDX-License-Identifier: GPL-2.0 */
/* What packets say, free of their compression. It takes no code to find these. */
#ifndef __CS_ETM_DECODER_ELEMENT_H
#define __CS_ETM_DECODER_ELEMENT_H

#include <linux/bits.h>
#include <linux/types.h>
#include <stdbool.h>

/* In an address, bit 0 stands for T32. */
enum cs_element_type {
	/*
	 * Any number of @atoms, then perhaps the address that they lead to in @value. ETMv3 has an
	 * atom for every instruction.
	 */
	CS_ELEMENT_FLOW,
	/* @info is the packet's first byte, and @value the VMID above the context ID. */
	CS_ELEMENT_CONTEXT,
	/* @info is the type and @value the preferred return address, or CS_EXCEPTION_AT_PC. */
	CS_ELEMENT_EXCEPTION,
	/* @info instructions (0 if not known) ran, and led to @value. */
	CS_ELEMENT_Q,
	/* Every branch up to @value was not taken, and that one was. */
	CS_ELEMENT_SOURCE,
	/* The code ran straight on, up to and including the instruction at @value. */
	CS_ELEMENT_PROGRESS,
	CS_ELEMENT_TIMESTAMP,
	CS_ELEMENT_CYCLES,
	CS_ELEMENT_INSTRUMENTATION,
	CS_ELEMENT_TX_START,
	CS_ELEMENT_TX_COMMIT,
	CS_ELEMENT_TX_FAIL,
	/*
	 * Trace info, after the sync packet at offset @value. @info says if a transaction is open.
	 */
	CS_ELEMENT_SYNC,
	/* @info is an enum cs_gap. */
	CS_ELEMENT_GAP,
	/* Only if the configuration asks for them: see shortcut.h. */
	CS_ELEMENT_SHORTCUT,
	CS_ELEMENT_END,
};

/* It returns to wherever the trace has got to. */
#define CS_EXCEPTION_AT_PC (~0ULL)

/* Bits of a context's @info, above the exception level. */
#define CS_CONTEXT_EL	    3
#define CS_CONTEXT_AARCH64  BIT(4)
#define CS_CONTEXT_HAS_VMID BIT(6)
#define CS_CONTEXT_HAS_ID   BIT(7)

/* Atoms are laid out as in struct cs_step. This flag above them says that an address follows. */
#define CS_ATOMS_TARGET (1U << 31)
#define CS_ATOMS_MAX	30
#define CS_ATOMS_NONE	1U

#define CS_ELEMENT_INFO_MAX BIT(26)

struct cs_element {
	u64 value;
	/* 0 in all but a flow element and a shortcut. */
	u32 atoms;
	u32 type : 4;
	/* For an exception: nothing ran between the last atom and it. */
	u32 at_target : 1;
	/* For the decoder's own use. */
	u32 tried : 1;
	u32 info : 26;
};

static inline unsigned int cs_atoms__count(u32 atoms)
{
	return 31 - __builtin_clz(atoms & ~CS_ATOMS_TARGET);
}

static inline bool cs_element__has_atoms(const struct cs_element *element)
{
	return (element->atoms & ~CS_ATOMS_TARGET) > CS_ATOMS_NONE;
}

#endif /* __CS_ETM_DECODER_ELEMENT_H */
