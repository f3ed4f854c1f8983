// SPDX-License-Identifier: GPL-2.0
#include "shortcut.h"
#include "packet.h"

struct cs_element *cs_shortcut__unfold(const struct cs_element *shortcut, struct cs_element *out)
{
	const cs_folded_pair *pairs = (const cs_folded_pair *)(shortcut + 1);

	for (size_t i = 0; i < shortcut->info; i++) {
		*out++ = (struct cs_element){ .type = CS_ELEMENT_TIMESTAMP,
					      .value = cs_shortcut__timestamp(shortcut, i) };
		*out++ = (struct cs_element){ .type = CS_ELEMENT_FLOW,
					      .atoms = cs_packet__atoms(pairs[i] >> 24) };
	}
	out[-1] = *cs_shortcut__flow(shortcut);
	return out;
}
