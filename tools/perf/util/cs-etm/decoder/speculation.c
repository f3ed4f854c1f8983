// SPDX-License-Identifier: GPL-2.0
#include "speculation.h"
#include <linux/kernel.h>

static struct cs_element *at(struct cs_speculation *spec, u32 index)
{
	return &spec->queue[index % CS_SPECULATION_SIZE];
}

static u32 p0_count(const struct cs_speculation *spec, const struct cs_element *element)
{
	switch (element->type) {
	case CS_ELEMENT_FLOW:
		return cs_atoms__count(element->atoms);
	case CS_ELEMENT_EXCEPTION:
	case CS_ELEMENT_Q:
	case CS_ELEMENT_SOURCE:
		return 1;
	case CS_ELEMENT_TX_START:
		return spec->tx_start_is_p0;
	default:
		return 0;
	}
}

/* What is never speculative is true whatever was cancelled. */
static bool survives_cancel(const struct cs_element *element)
{
	return element->type == CS_ELEMENT_TIMESTAMP || element->type == CS_ELEMENT_CYCLES ||
	       element->type == CS_ELEMENT_SYNC || element->type == CS_ELEMENT_INSTRUMENTATION;
}

static u32 oldest_atoms(u32 atoms, u32 count)
{
	return (atoms & (BIT(count) - 1)) | BIT(count);
}

static void erase(struct cs_speculation *spec, u32 index)
{
	for (spec->tail--; index != spec->tail; index++)
		*at(spec, index) = *at(spec, index + 1);
}

void cs_speculation__init(struct cs_speculation *spec, const struct cs_config *config)
{
	spec->max_depth = min_t(u32, config->idr8, 0xffff);
	spec->tx_start_is_p0 = cs_config__tx_start_is_p0(config);
	spec->depth = spec->unseen = spec->committed = 0;
	spec->head = spec->tail = 0;
}

void cs_speculation__begin(struct cs_speculation *spec, u32 depth)
{
	spec->depth = spec->unseen = min(depth, spec->max_depth);
}

bool cs_speculation__add(struct cs_speculation *spec, const struct cs_element *element)
{
	/* The last place is kept for the gap that reports a failure. */
	if (spec->depth && spec->tail - spec->head >= CS_SPECULATION_SIZE - 1)
		return false;

	*at(spec, spec->tail++) = *element;
	spec->depth += p0_count(spec, element);
	return true;
}

bool cs_speculation__commit(struct cs_speculation *spec, u32 count)
{
	u32 unseen = min(count, spec->unseen);

	if (count > spec->depth)
		return false;

	spec->depth -= count;
	spec->unseen -= unseen;
	spec->committed += count - unseen;
	return true;
}

void cs_speculation__settle(struct cs_speculation *spec)
{
	if (spec->depth > spec->max_depth)
		cs_speculation__commit(spec, spec->depth - spec->max_depth);
}

bool cs_speculation__cancel(struct cs_speculation *spec, u32 count)
{
	u32 index = spec->tail;

	if (count > spec->depth)
		return false;

	spec->depth -= count;
	while (count && index != spec->head) {
		struct cs_element *element = at(spec, --index);
		u32 p0 = p0_count(spec, element);

		if (p0 > count) {
			element->atoms = oldest_atoms(element->atoms, p0 - count);
			return true;
		}
		count -= p0;
		if (!survives_cancel(element))
			erase(spec, index);
	}
	spec->unseen -= count;
	return true;
}

void cs_speculation__discard(struct cs_speculation *spec)
{
	cs_speculation__cancel(spec, spec->depth);
}

bool cs_speculation__mispredict(struct cs_speculation *spec)
{
	for (u32 index = spec->tail; index != spec->head;) {
		struct cs_element *element = at(spec, --index);

		if (element->type != CS_ELEMENT_FLOW)
			continue;
		if (!(element->atoms & CS_ATOMS_TARGET)) {
			element->atoms ^= BIT(cs_atoms__count(element->atoms) - 1);
			return true;
		}
		/* Where the wrong guess led. */
		erase(spec, index);
	}
	return spec->unseen;
}

bool cs_speculation__take(struct cs_speculation *spec, struct cs_element *element)
{
	struct cs_element *oldest = at(spec, spec->head);
	u32 p0;

	if (spec->head == spec->tail || spec->unseen)
		return false;

	p0 = p0_count(spec, oldest);
	if (p0 && !spec->committed)
		return false;

	*element = *oldest;
	if (p0 > spec->committed) {
		p0 = spec->committed;
		element->atoms = oldest_atoms(oldest->atoms, p0);
		oldest->atoms >>= p0;
	} else {
		spec->head++;
	}
	spec->committed -= p0;
	return true;
}
