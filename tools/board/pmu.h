/* SPDX-License-Identifier: GPL-2.0 */
/*
 * A PMU that counts what the CPU executes, in place of QEMU's, which counts the host's time. Under
 * that one a short period is over before the interrupt handler has returned, so the samples and
 * their branch records show little else.
 */
#ifndef __BOARD_PMU_H
#define __BOARD_PMU_H

/* Call this while @cpu is being created, after qemu__adopt_cpu(). */
void pmu__create(unsigned int cpu);

/* Whether the overflow flag of an event counter, which the cycle counter is not, is set. */
bool pmu__event_overflowed(unsigned int cpu);

#endif /* __BOARD_PMU_H */
