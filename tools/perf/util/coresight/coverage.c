// SPDX-License-Identifier: GPL-2.0
/* perf coresight coverage. */
#include "commands.h"
#include "counts.h"
#include "input.h"
#include "lines.h"
#include "outfile.h"
#include "util/debug.h"
#include "util/session.h"
#include <endian.h>
#include <inttypes.h>
#include <linux/sizes.h>

enum {
	LCOV,
	DRCOV
};

static int write_lcov(const struct binaries *binaries, FILE *fp)
{
	struct marks marks = {};
	int err = 0;

	cs_array__for_each(binary, &binaries->list) {
		err = err ?: session_done() ? -EINTR : marks__add_binary(&marks, *binary);
		if (err == -ENODATA) {
			pr_warning("%s is left out: it has no DWARF with lines.\n",
				   (*binary)->name);
			err = 0;
		}
	}
	if (!err && !marks.list.nr) {
		pr_err("No code that ran has lines. Compile with -g, or use --format drcov.\n");
		err = -ENODATA;
	}
	if (!err)
		lcov__write(&marks, fp);
	marks__exit(&marks);
	return err;
}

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

static int write_drcov(const struct binaries *binaries, FILE *fp)
{
	size_t nr_blocks = 0;
	u16 id = 0;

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
		fprintf(fp, "%3u, 0x%016" PRIx64 ", 0x%016" PRIx64 ", 0x%016" PRIx64 ", ", id++,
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

int coresight__coverage(int argc, const char **argv)
{
	const struct syntax syntax = {
		.usage = "perf coresight coverage --format lcov|drcov [<options>]",
		.default_input = "perf.data",
		.formats = (const char *[]){ "lcov", "drcov", NULL },
		.default_outputs = (const char *[]){ "perf.info", "perf.drcov" },
	};
	struct binaries binaries = {};
	struct outfile out = {};
	struct input input;
	int err = input__parse(&input, &syntax, argc, argv) ?: outfile__open(&out, input.output);

	binaries.with_debug_files = input.format == LCOV;
	err = err ?: counts__gather(&input, input.paths.items[0], input.format == DRCOV, &binaries);
	if (!err && !binaries.list.nr) {
		pr_err("Nothing is covered: no code ran that can be read and that passes the filters.\n");
		err = -ENODATA;
	}
	if (!err)
		err = input.format == LCOV ? write_lcov(&binaries, out.fp) :
					     write_drcov(&binaries, out.fp);
	binaries__exit(&binaries);
	input__exit(&input);
	return outfile__finish(&out, err);
}
