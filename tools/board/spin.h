/* SPDX-License-Identifier: GPL-2.0 */
/*
 * QEMU lets a CPU that waits for another spin at full speed. With more CPUs than the host has, the
 * one that it waits for may then not run for milliseconds.
 */
#ifndef BOARD_SPIN_H
#define BOARD_SPIN_H

struct qemu_plugin_tb;

/* Make each WFE and YIELD in @tb offer the host's CPU to another thread. */
void spin__translate(struct qemu_plugin_tb *tb);

#endif /* BOARD_SPIN_H */
