/* SPDX-License-Identifier: GPL-2.0 */
/* What every CoreSight component has: a page of registers, its identity and its claim tags. */
#ifndef __BOARD_COMPONENT_H
#define __BOARD_COMPONENT_H

#include "qemu-internals.h"

#define CS_CLAIMSET   0xfa0
#define CS_AUTHSTATUS 0xfb8
#define CS_DEVARCH    0xfbc
#define CS_DEVID      0xfc8
#define CS_DEVTYPE    0xfcc

struct component {
	uint32_t registers[DEVICE_SIZE / 4];
};

/* The device's own access, which has no side effect. */
#define REG(component, offset) ((component)->registers[(offset) / 4])

/* A pair of registers, low half first. */
uint64_t component__read_pair(const struct component *component, unsigned int offset);

/* Fill in the identity of a component that is all zeroes. */
void component__init(struct component *component, uint32_t peripheral_id, uint32_t device_type);

/* A CPU's write. The locks are not modelled, and the identity is read-only. */
void component__write(struct component *component, unsigned int offset, uint32_t value);

#endif /* __BOARD_COMPONENT_H */
