// SPDX-License-Identifier: GPL-2.0
/* Our engine with no code: it gives the addresses that the trace spells out, and no steps. */
#include "walk.h"

static int visit(struct native *d, const struct cs_element *element)
{
	if (d->context.el == CS_EL_UNKNOWN) {
		d->reader.next++;
		return GO_ON;
	}

	d->pc = element->value;
	d->position = KNOWN;
	if (d->resume)
		return resume(d);

	d->reader.next++;
	if (element->type == CS_ELEMENT_EXCEPTION)
		return take_exception(d, element);
	return emit(d, CS_EVENT_ADDRESS, current_ip(d), 0);
}

int cs_quick__follow(struct native *d, struct cs_element *element)
{
	if (element->type == CS_ELEMENT_EXCEPTION || element->type == CS_ELEMENT_Q ||
	    element->type == CS_ELEMENT_SOURCE || (element->atoms & CS_ATOMS_TARGET))
		return visit(d, element);

	d->reader.next++;
	return GO_ON;
}
