// SPDX-License-Identifier: GPL-2.0
#include "drcov.h"
#include "outfile.h"
#include "util/debug.h"
#include <endian.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <linux/sizes.h>

/* Where its first page is linked. */
static u64 module_base(const struct binary *binary)
{
	return binary->segments.items->p_vaddr & -(u64)SZ_4K;
}

static u64 module_end(const struct binary *binary)
{
	const GElf_Phdr *last = &binary->segments.items[binary->segments.nr - 1];
	const struct pair *block = pairs__end(&binary->lists[BINARY_BLOCKS]) - 1;

	return max(last->p_vaddr + last->p_memsz, block->first + block->second);
}

int drcov__write(const struct binaries *binaries, FILE *fp)
{
	size_t nr_blocks = 0, id = 0;

	fprintf(fp,
		"DRCOV VERSION: 2\nDRCOV FLAVOR: perf\nModule Table: version 2, count %zu\n"
		"Columns: id, base, end, entry, path\n",
		binaries->list.nr);
	cs_array__for_each(each, &binaries->list) {
		const struct binary *binary = *each;

		if (id == UINT16_MAX || module_end(binary) - module_base(binary) > UINT32_MAX) {
			pr_err("drcov has room for %d binaries of 4 GB. Leave out %s with --dsos.\n",
			       UINT16_MAX, binary->name);
			return -E2BIG;
		}
		fprintf(fp, "%3zu, 0x%016" PRIx64 ", 0x%016" PRIx64 ", 0x%016" PRIx64 ", ", id++,
			module_base(binary) + binary->load_bias,
			module_end(binary) + binary->load_bias,
			binary->header.e_entry ? binary->header.e_entry + binary->load_bias : 0);
		/* Readers split the row at commas. */
		outfile__put_name(fp, binary->name, ",");
		fputc('\n', fp);
		nr_blocks += binary->lists[BINARY_BLOCKS].list.nr;
	}

	fprintf(fp, "BB Table: %zu bbs\n", nr_blocks);
	for (id = 0; id < binaries->list.nr; id++) {
		const struct binary *binary = binaries->list.items[id];

		cs_array__for_each(block, &binary->lists[BINARY_BLOCKS].list) {
			u64 entry = htole64((block->first - module_base(binary)) |
					    block->second << 32 | (u64)id << 48);

			fwrite_unlocked(&entry, sizeof(entry), 1, fp);
		}
	}
	return 0;
}
