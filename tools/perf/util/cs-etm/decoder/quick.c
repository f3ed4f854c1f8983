// SPDX-License-Identifier: GPL-2.0
/* Our engine with no code: it gives the addresses that the trace spells out, and no steps. */
#include "walk.h"

static int visit(struct native *d, const struct cs_element *element)
{
	if (!d->has_context) {
		d->reader.next++;
		return GO_ON;
	}

	d->pc = element->value;
	d->position = KNOWN;
	if (d->resume)
		return resume(d);

	d->reader.next++;
	if (d->config.quick > 1)
		d->position = AWAIT_ADDRESS;
	else if (element->type == CS_ELEMENT_EXCEPTION)
		return take_exception(d, element);
	return emit(d, CS_EVENT_ADDRESS, current_ip(d), 0);
}

int cs_quick__follow(struct native *d, struct cs_element *element)
{
	bool has_address = element->type != CS_ELEMENT_FLOW || (element->atoms & CS_ATOMS_TARGET);
	bool awaits_sync = d->config.quick > 1 && d->position == AWAIT_ADDRESS;

	if (has_address && !awaits_sync)
		return visit(d, element);

	d->reader.next++;
	return GO_ON;
}
