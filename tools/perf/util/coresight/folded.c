// SPDX-License-Identifier: GPL-2.0
/* Slices as folded stacks: a line for each, with the instructions that ran at its top. */
#include "outfile.h"
#include "slices.h"
#include "util/memo.h"
#include <inttypes.h>
#include <linux/kernel.h>
#include <string.h>

/* What runs deeper is counted at this depth, or recursion would make the text quadratic. */
#define MAX_DEPTH 1024

/* A stack. It is a value in a memo, whose key is its parent and its label. */
struct node {
	/* First, so that a slice's count is its node too. */
	u64 insns;
	const struct node *parent;
	/* The child that was last wanted. */
	struct node *recent;
	const struct label *label;
	u32 depth;
};

struct folded {
	struct slice_writer writer;
	/* Each is filled before the next is begun. */
	CS_ARRAY(struct memo) memos;
	/* The parent of the threads' names. */
	struct node root;
	struct labels comms;
};

static struct node *add_node(struct folded *folded, const u64 *key)
{
	struct memo *last = folded->memos.nr ? &folded->memos.items[folded->memos.nr - 1] : NULL;
	struct node *node = last ? memo__add(last, key, 2, sizeof(*node)) : NULL;
	struct memo memo;

	if (node || memo__init(&memo, MEMO_MAX_SIZE))
		return node;
	if (!cs_array__add(&folded->memos, memo))
		return memo__add(&folded->memos.items[folded->memos.nr - 1], key, 2, sizeof(*node));
	memo__exit(&memo);
	return NULL;
}

static struct node *child_of(struct folded *folded, struct node *parent, const struct label *label)
{
	u64 key[] = { (uintptr_t)parent, (uintptr_t)label };
	struct node *node = NULL;

	if (parent->recent && parent->recent->label == label)
		return parent->recent;
	if (parent->depth > MAX_DEPTH)
		return parent;

	cs_array__for_each(memo, &folded->memos)
		node = node ?: memo__find(memo, key, ARRAY_SIZE(key));
	if (!node) {
		node = label ? add_node(folded, key) : NULL;
		if (!node) {
			folded->writer.error = -ENOMEM;
			return parent;
		}
		*node = (struct node){ .parent = parent,
				       .label = label,
				       .depth = parent->depth + 1 };
	}
	parent->recent = node;
	return node;
}

static void begin(struct slice_writer *writer, struct track *track, struct slice *slice,
		  u64 time __maybe_unused)
{
	struct folded *folded = container_of(writer, struct folded, writer);
	const struct slice *outer = slice;
	struct node *parent = NULL;

	while (!parent && outer-- > track->slices.items)
		parent = outer->label->is_hidden ? NULL : (struct node *)outer->insns;
	if (!parent)
		parent = child_of(folded, &folded->root,
				  labels__for_text(&folded->comms, track->comm));
	slice->insns = &child_of(folded, parent, slice->label)->insns;
}

static void name(struct slice_writer *writer, struct track *track)
{
	cs_array__for_each(slice, &track->slices) {
		if (!slice->label->is_hidden)
			begin(writer, track, slice, /*time=*/0);
	}
}

static void put_stack(const struct node *node, FILE *fp)
{
	const struct node *path[MAX_DEPTH + 1];
	size_t depth = 0;

	for (const struct node *at = node; at->parent; at = at->parent)
		path[depth++] = at;
	while (depth--) {
		outfile__put_name(fp, path[depth]->label->name, ";");
		putc_unlocked(depth ? ';' : ' ', fp);
	}
	fprintf(fp, "%" PRIu64 "\n", node->insns);
}

static void finish(struct slice_writer *writer)
{
	struct folded *folded = container_of(writer, struct folded, writer);

	cs_array__for_each(memo, &folded->memos) {
		for (struct memo_entry *entry = NULL; (entry = memo__next(memo, entry));) {
			const struct node *node = memo_entry__value(entry);

			if (node->insns)
				put_stack(node, writer->fp);
		}
	}
}

int folded__write(const struct input *input, FILE *fp)
{
	struct folded folded = {
		.writer = { .fp = fp, .name = name, .begin = begin, .finish = finish },
	};
	int err = labels__init(&folded.comms) ?: slices__play(input, &folded.writer);

	cs_array__for_each(memo, &folded.memos)
		memo__exit(memo);
	free(folded.memos.items);
	labels__exit(&folded.comms);
	return err;
}
