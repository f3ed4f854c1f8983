/* SPDX-License-Identifier: GPL-2.0 */
/* A CPU's trace buffer unit: stores unformatted trace at kernel virtual addresses, until full. */
#ifndef __BOARD_TRBE_H
#define __BOARD_TRBE_H

#include "tracer.h"

/* Give the CPU of @source one, while that CPU is being created. */
struct sink *trbe__new(struct tracer *source);

#endif /* __BOARD_TRBE_H */
