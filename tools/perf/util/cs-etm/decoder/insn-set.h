/* SPDX-License-Identifier: GPL-2.0 */
/* Apart from insn.h, as Capstone has a struct cs_insn too. */
#ifndef __CS_ETM_DECODER_INSN_SET_H
#define __CS_ETM_DECODER_INSN_SET_H

enum cs_isa {
	CS_ISA_A64,
	CS_ISA_A32,
	CS_ISA_T32,
};

#endif /* __CS_ETM_DECODER_INSN_SET_H */
