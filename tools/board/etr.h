/* SPDX-License-Identifier: GPL-2.0 */
/* A TMC in its ETR configuration: formats trace into a circular buffer in physical memory. */
#ifndef __BOARD_ETR_H
#define __BOARD_ETR_H

#include "sink.h"

/* Put one at @addr. Any number of CPUs may feed it at once, as through a funnel. */
struct sink *etr__new(uint64_t addr);

#endif /* __BOARD_ETR_H */
