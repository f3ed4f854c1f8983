/* SPDX-License-Identifier: GPL-2.0 */
/* Packets, written as words. Documentation/testing.md lists them. */
#ifndef __CS_ETM_SYNTH_PACKET_SCRIPT_H
#define __CS_ETM_SYNTH_PACKET_SCRIPT_H

#include "../board/etm.h"
#include "assembler.h"

/* Write the rest of @words to @etm's packets, holding no atom back. @as has the labels. */
void packet_script__run(struct etm *etm, const struct assembler *as, struct words *words);

#endif /* __CS_ETM_SYNTH_PACKET_SCRIPT_H */
