/* SPDX-License-Identifier: GPL-2.0 */
/* The kind of exception that each protocol's numbers stand for. */
#ifndef __CS_ETM_DECODER_EXCEPTION_H
#define __CS_ETM_DECODER_EXCEPTION_H

#include "decoder.h"

static inline enum cs_exception cs_exception__from_etmv4(unsigned int type)
{
	switch (type) {
	case 0:	 /* reset */
	case 1:	 /* debug halt */
	case 4:	 /* SError */
	case 14: /* IRQ */
	case 15: /* FIQ */
		return CS_EXCEPTION_INTERRUPT;
	case 2:
		return CS_EXCEPTION_CALL;
	default:
		return CS_EXCEPTION_FAULT;
	}
}

/* The ETMv4 type for a number of ETMv3 or PTM. */
static inline unsigned int cs_exception__v7_to_etmv4(unsigned int number)
{
	switch (number) {
	case 1:		/* debug halt */
	case 2:		/* SMC */
	case 4:		/* asynchronous data abort */
	case 11 ... 12: /* prefetch and data aborts */
	case 14 ... 15: /* IRQ and FIQ */
		return number;
	case 8: /* reset */
		return 0;
	case 10: /* SVC */
		return 2;
	default: /* a trap */
		return 3;
	}
}

#endif /* __CS_ETM_DECODER_EXCEPTION_H */
