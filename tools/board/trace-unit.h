/* SPDX-License-Identifier: GPL-2.0 */
/* The registers of a trace unit, by which a driver programs a tracer. */
#ifndef __BOARD_TRACE_UNIT_H
#define __BOARD_TRACE_UNIT_H

#include "tracer.h"

/*
 * Call one while @cpu is being created, and then give the tracer its sink. Any CPU may read an
 * ETM's registers, but only its own may turn it on or off, as in Linux.
 */
struct tracer *trace_unit__new_etm(unsigned int cpu, uint64_t addr);
struct tracer *trace_unit__new_ete(unsigned int cpu);

#endif /* __BOARD_TRACE_UNIT_H */
