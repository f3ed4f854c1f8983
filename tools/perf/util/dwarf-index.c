// SPDX-License-Identifier: GPL-2.0
#include "dwarf-index.h"
#include "cs-etm/array.h"
#include <linux/compiler.h>
#include <linux/types.h>
#include <linux/zalloc.h>
#include <search.h>

/* It needs u64. */
#include "dwarf-aux.h"

struct function_range {
	Dwarf_Addr start, end;
	Dwarf_Die die;
};

struct unit_index {
	const Dwarf_CU *unit;
	/* In the unit's order, since the first of any that overlap is the answer. */
	CS_ARRAY(struct function_range) ranges;
	int err;
};

static int compare_units(const void *a, const void *b)
{
	const struct unit_index *left = a, *right = b;

	return (left->unit > right->unit) - (left->unit < right->unit);
}

static int add_function(Dwarf_Die *die, void *data)
{
	struct function_range range = { .die = *die };
	struct unit_index *index = data;
	ptrdiff_t at = 0;
	Dwarf_Addr base;

	while (!index->err && (at = dwarf_ranges(die, at, &base, &range.start, &range.end)) > 0)
		index->err = cs_array__add(&index->ranges, range);
	return index->err ? DWARF_CB_ABORT : DWARF_CB_OK;
}

static void delete_index(void *data)
{
	struct unit_index *index = data;

	free(index->ranges.items);
	free(index);
}

/* NULL if out of memory. */
static const struct unit_index *findnew_index(void **tree, Dwarf_Die *unit)
{
	struct unit_index key = { .unit = unit->cu }, *index;
	struct unit_index **found = tfind(&key, tree, compare_units);

	if (found)
		return *found;

	index = zalloc(sizeof(*index));
	if (!index)
		return NULL;

	index->unit = unit->cu;
	dwarf_getfuncs(unit, add_function, index, /*offset=*/0);
	if (!index->err && tsearch(index, tree, compare_units))
		return index;

	delete_index(index);
	return NULL;
}

int dwarf_index__walk_functions_at(Dwfl_Module *module, Dwarf_Die *unit, Dwarf_Addr addr,
				   int (*callback)(Dwarf_Die *, void *), void *data)
{
	const struct unit_index *index;
	void **tree;

	dwfl_module_info(module, &tree, NULL, NULL, NULL, NULL, NULL, NULL);
	index = findnew_index(tree, unit);
	if (!index)
		return cu_walk_functions_at(unit, addr, callback, data);

	cs_array__for_each(range, &index->ranges) {
		Dwarf_Die die;
		int ret;

		if (addr < range->start || addr >= range->end)
			continue;

		die = range->die;
		do {
			ret = callback(&die, data);
		} while (!ret && die_find_top_inlinefunc(&die, addr, &die));
		return ret;
	}
	return -ENOENT;
}

static int free_tree(Dwfl_Module *module __maybe_unused, void **tree,
		     const char *name __maybe_unused, Dwarf_Addr start __maybe_unused,
		     void *data __maybe_unused)
{
	tdestroy(*tree, delete_index);
	*tree = NULL;
	return DWARF_CB_OK;
}

void dwarf_index__free(Dwfl *dwfl)
{
	dwfl_getmodules(dwfl, free_tree, /*arg=*/NULL, /*offset=*/0);
}
