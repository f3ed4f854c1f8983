// SPDX-License-Identifier: GPL-2.0
#include "labels.h"
#include "input.h"
#include "memory.h"
#include "trace/beauty/syscalltbl.h"
#include "util/addr_location.h"
#include "util/cs-etm/calls.h"
#include "util/dso.h"
#include "util/hashmap.h"
#include "util/map.h"
#include "util/symbol.h"
#include <linux/string.h>
#include "util/thread.h"
#include <elf.h>
#include <inttypes.h>
#include <limits.h>
#include <linux/err.h>
#include <linux/zalloc.h>

static size_t hash_pointer(long key, void *ctx __maybe_unused)
{
	return key;
}

static bool same_pointer(long a, long b, void *ctx __maybe_unused)
{
	return a == b;
}

static size_t hash_name(long key, void *ctx __maybe_unused)
{
	return str_hash((const char *)key);
}

static bool same_name(long a, long b, void *ctx __maybe_unused)
{
	return !strcmp((const char *)a, (const char *)b);
}

int labels__init(struct labels *labels)
{
	labels->by_symbol = hashmap__new(hash_pointer, same_pointer, NULL);
	labels->by_name = hashmap__new(hash_name, same_name, NULL);
	return IS_ERR(labels->by_symbol) || IS_ERR(labels->by_name) ? -ENOMEM : 0;
}

static void delete_all(struct hashmap *map)
{
	struct hashmap_entry *entry;
	size_t bucket;

	if (IS_ERR(map))
		return;

	hashmap__for_each_entry(map, entry, bucket) {
		struct label *label = entry->pvalue;

		free(label->name);
		free(label);
	}
	hashmap__free(map);
}

void labels__exit(struct labels *labels)
{
	delete_all(labels->by_symbol);
	delete_all(labels->by_name);
}

/* Under @symbol or, if that is NULL, under @name. */
static struct label *findnew(struct labels *labels, const struct symbol *symbol, const char *name)
{
	struct hashmap *map = symbol ? labels->by_symbol : labels->by_name;
	struct label *label;

	if (hashmap__find(map, symbol ? (const void *)symbol : name, &label))
		return label;

	label = zalloc(sizeof(*label));
	if (!label)
		return NULL;

	label->function = label;
	label->name = strdup(name);
	if (label->name && !hashmap__add(map, symbol ? (const void *)symbol : label->name, label))
		return label;

	free(label->name);
	free(label);
	return NULL;
}

struct label *labels__for_text(struct labels *labels, const char *text)
{
	return findnew(labels, NULL, text);
}

struct label *labels__for_code(struct labels *labels, const struct cs_runner *runner, u64 addr)
{
	char name[NAME_MAX + 32] = "[unknown]";
	const struct dso *dso = NULL;
	struct addr_location al;
	struct label *label;

	addr_location__init(&al);
	if (cs_runner__is_lent(runner))
		strcpy(name, "[guest]");
	else
		thread__find_symbol(runner->thread, cs_runner__cpumode(runner, addr), addr, &al);

	if (al.map)
		dso = map__dso(al.map);
	if (dso && al.sym && strstarts(dso__long_name(dso), MEMORY_DIRECTORY)) {
		al.sym = NULL;
		scnprintf(name, sizeof(name), "%#" PRIx64, addr);
	} else if (dso && !al.sym) {
		scnprintf(name, sizeof(name), "%s+0x%" PRIx64, dso__short_name(dso), al.addr);
	}

	label = findnew(labels, al.sym, al.sym ? al.sym->name : name);
	if (label) {
		label->is_hidden = dso ? !input__wants_dso(dso) : !input__wants_name("", "");
		if (dso && !al.sym)
			label->function = dso;
	}
	addr_location__exit(&al);
	return label;
}

struct label *labels__for_exception(struct labels *labels, const struct cs_edge *exception)
{
	const char *call = exception->entry.number < 0 ?
				   NULL :
				   syscalltbl__name(EM_AARCH64, exception->entry.number);
	char name[64];

	if (exception->flags & PERF_IP_FLAG_ASYNC)
		return labels__for_text(labels, "[interrupt]");
	if (!exception->entry.is_syscall)
		return labels__for_text(labels, "[exception]");

	scnprintf(name, sizeof(name), "[syscall%s%s]", call ? " " : "", call ?: "");
	return labels__for_text(labels, name);
}
