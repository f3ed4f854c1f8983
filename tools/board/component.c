// SPDX-License-Identifier: GPL-2.0
#include "component.h"

#define CLAIMCLR 0xfa4
#define PIDR4	 0xfd0
#define PIDR0	 0xfe0
#define CIDR0	 0xff0

#define CLAIM_TAGS	0xf
#define CORESIGHT_CLASS 0xb105900d
#define ARM_JEP106_BANK 4

uint64_t component__read_pair(const struct component *component, unsigned int offset)
{
	return REG(component, offset) | (uint64_t)REG(component, offset + 4) << 32;
}

void component__init(struct component *component, uint32_t peripheral_id, uint32_t device_type)
{
	for (unsigned int i = 0; i < 4; i++) {
		REG(component, PIDR0 + 4 * i) = peripheral_id >> 8 * i & 0xff;
		REG(component, CIDR0 + 4 * i) = CORESIGHT_CLASS >> 8 * i & 0xff;
	}
	REG(component, PIDR4) = ARM_JEP106_BANK;
	REG(component, CS_DEVTYPE) = device_type;
	REG(component, CS_CLAIMSET) = CLAIM_TAGS;
}

void component__write(struct component *component, unsigned int offset, uint32_t value)
{
	/* CLAIMSET reads as the tags that exist, and CLAIMCLR as those that are set. */
	if (offset == CS_CLAIMSET)
		REG(component, CLAIMCLR) |= value & CLAIM_TAGS;
	else if (offset == CLAIMCLR)
		REG(component, CLAIMCLR) &= ~value;
	else if (offset < CS_CLAIMSET)
		REG(component, offset) = value;
}
