// SPDX-License-Identifier: GPL-2.0
#include "shortcut.h"
#include "packet.h"

struct cs_element *cs_shortcut__unfold(const struct cs_element *shortcut, struct cs_element *out)
{
	size_t nr_pairs = shortcut[1].info % BIT(CS_SHORTCUT_COUNT_BITS);

	for (size_t i = 0; i < nr_pairs; i++) {
		*out++ = (struct cs_element){ .type = CS_ELEMENT_TIMESTAMP,
					      .value = cs_shortcut__timestamp(shortcut, i) };
		*out++ = (struct cs_element){ .type = CS_ELEMENT_FLOW,
					      .atoms = cs_packet__atoms(
						      cs_shortcut__pair(shortcut, i) >> 24) };
	}
	out[-1] = shortcut[1];
	return out;
}
