/* SPDX-License-Identifier: GPL-2.0 */
/* The Branch Record Buffer Extension. Documentation/brbe.md says how much of it is modelled. */
#ifndef __BOARD_BRBE_H
#define __BOARD_BRBE_H

/* Give @cpu a buffer. Call this while the CPU is being created, after pmu__create(). */
void brbe__create(unsigned int cpu);

#endif /* __BOARD_BRBE_H */
