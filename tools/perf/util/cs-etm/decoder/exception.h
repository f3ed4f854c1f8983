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

static inline enum cs_exception cs_exception__from_v7(unsigned int number)
{
	switch (number) {
	case 1:	 /* debug halt */
	case 4:	 /* asynchronous data abort */
	case 8:	 /* reset */
	case 14: /* IRQ */
	case 15: /* FIQ */
		return CS_EXCEPTION_INTERRUPT;
	case 2:	 /* SMC */
	case 10: /* SVC */
		return CS_EXCEPTION_CALL;
	default:
		return CS_EXCEPTION_FAULT;
	}
}

#endif /* __CS_ETM_DECODER_EXCEPTION_H */
