// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/cs-etm.h"
#include "util/cs-etm/metadata.h"
#include <linux/err.h>
#include <perf/event.h>
#include <stdlib.h>
#include <string.h>

static void add_hw_ids(struct cs_metadata *metadata, struct fuzz_input input)
{
	while (input.size) {
		int cpu = (int)fuzz_input__take(&input, 1) - 1;
		const struct cs_unit *unit = cs_metadata__unit(metadata, cpu), *source;

		if (cs_metadata__add_hw_id(metadata, cpu, fuzz_input__take(&input, 8)))
			return;
		source = cs_metadata__source(metadata, unit, unit->trace_id);
		assert(unit->cpu == cpu && (IS_ERR(source) || source == unit));
	}
}

/* An AUXTRACE_INFO record of so many words, and then trace ID records. */
void fuzz_metadata(struct fuzz_input input)
{
	/* perf has made sure of the header. */
	size_t nr_words = CS_HEADER_VERSION_MAX + fuzz_input__take(&input, 1);
	struct perf_record_auxtrace_info *info = malloc(sizeof(*info) + nr_words * sizeof(u64));
	struct cs_metadata metadata;

	info->header.size = sizeof(*info) + nr_words * sizeof(u64);
	for (size_t i = 0; i < nr_words; i++)
		info->priv[i] = fuzz_input__take(&input, 8);

	if (!cs_metadata__init(&metadata, info)) {
		for (size_t i = 0; i < metadata.nr_units; i++) {
			u64 block[CS_ETE_PRIV_MAX] = {};

			assert(cs_unit__describe(&metadata.units[i], block) <= CS_ETE_PRIV_MAX);
		}
		add_hw_ids(&metadata, input);
	}
	cs_metadata__exit(&metadata);
	free(info);
}
