// SPDX-License-Identifier: GPL-2.0
#include "callchain-log.h"
#include "callchain.h"
#include "cs-etm/array.h"
#include "map.h"
#include "memo.h"
#include "sample.h"
#include "symbol.h"
#include "ui/ui.h"
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/zalloc.h>
#include <string.h>

/* A chain is the numbers of its frames, then NO_FRAME, then its weight. */
#define NO_FRAME  0
#define MAX_WORDS (SZ_512M / sizeof(u32))

#define AHEAD 12

struct weight {
	u64 period, count;
};

/* Frames that match each other in a tree share one of these, which is the first of them. */
struct frame {
	u64 ip;
	struct map_symbol ms;
	const char *srcline;
	/* While one node's chains are dealt out: the weight of this child, and its place. */
	struct weight weight;
	u32 child;
};

struct callchain_pending {
	/* Places in the log. */
	CS_ARRAY(u32) starts;
};

/* It lasts for as long as any tree refers to it. */
static struct {
	CS_ARRAY(u32) words;
	CS_ARRAY(struct frame) frames;
	struct memo numbers;
	size_t nr_users;
} chains;

static bool pays(const struct perf_sample *sample)
{
	/* A browser can lower the threshold, and a fractal graph has none for the whole. */
	return sample->hints && symbol_conf.use_callchain && use_browser <= 0 &&
	       callchain_param.min_percent > 0 && callchain_param.key == CCKEY_FUNCTION &&
	       callchain_param.mode != CHAIN_GRAPH_REL && callchain_param.mode != CHAIN_NONE;
}

static void drop_log(void)
{
	cs_array__for_each(frame, &chains.frames)
		map_symbol__exit(&frame->ms);
	free(chains.frames.items);
	free(chains.words.items);
	memo__exit(&chains.numbers);
	memset(&chains, 0, sizeof(chains));
}

/* NO_FRAME if there is no room. */
static u32 find_frame(const u64 *key, size_t key_words, const struct callchain_cursor_node *node)
{
	u32 *number = memo__find(&chains.numbers, key, key_words);
	struct frame frame = { .ip = node->ip, .srcline = node->srcline };

	if (number)
		return *number;

	number = memo__add(&chains.numbers, key, key_words, sizeof(*number));
	if (!number)
		return NO_FRAME;
	*number = cs_array__add(&chains.frames, frame) ? NO_FRAME : chains.frames.nr - 1;
	if (*number != NO_FRAME)
		map_symbol__copy(&chains.frames.items[*number].ms, (struct map_symbol *)&node->ms);
	return *number;
}

/* An inlined function has a symbol for each place, and is known by its name. */
static u32 number_inlined(const struct callchain_cursor_node *node)
{
	const char *name = node->ms.sym->name;
	size_t length = strnlen(name, SZ_4K);
	u64 key[4 + length / sizeof(u64)];

	if (name[length])
		return NO_FRAME;

	memset(key, 0, sizeof(key));
	memcpy(key + 3, name, length);
	return find_frame(key, ARRAY_SIZE(key), node);
}

static u32 number_frame(const struct callchain_cursor_node *node)
{
	const struct symbol *sym = node->ms.sym;
	const struct dso *dso = node->ms.map ? map__dso(node->ms.map) : NULL;
	u64 key[] = { (uintptr_t)dso, !sym, sym ? sym->start : node->ip };

	if (sym && symbol__inlined(sym))
		return number_inlined(node);
	return find_frame(key, ARRAY_SIZE(key), node);
}

void callchain_log__add(struct callchain_cursor *cursor, const struct perf_sample *sample)
{
	struct weight weight = { sample->period, 1 + sample->repeats };
	const struct callchain_cursor_node *node = cursor->first;
	u32 tail[1 + sizeof(weight) / sizeof(u32)] = { NO_FRAME };
	size_t start = chains.words.nr;
	int err = 0;

	if (!pays(sample) || start >= MAX_WORDS)
		return;
	if (!chains.numbers.words)
		err = memo__init(&chains.numbers, MEMO_MAX_SIZE / 2);
	if (!err && !chains.frames.nr)
		err = cs_array__add(&chains.frames, (struct frame){});

	for (u64 i = 0; !err && i < cursor->nr; i++, node = node->next) {
		u32 number = node->branch ? NO_FRAME : number_frame(node);

		err = number == NO_FRAME || cs_array__add(&chains.words, number);
	}
	memcpy(tail + 1, &weight, sizeof(weight));
	for (size_t i = 0; !err && i < ARRAY_SIZE(tail); i++)
		err = cs_array__add(&chains.words, tail[i]);

	if (err)
		chains.words.nr = start;
	else
		cursor->log_end = start + cursor->nr;
}

int callchain_log__refer(struct callchain_root *root, const struct callchain_cursor *cursor)
{
	if (!cursor->log_end || !RB_EMPTY_ROOT(&root->node.rb_root_in))
		return callchain_log__build(root, /*min_hit=*/0);

	if (!root->pending) {
		root->pending = zalloc(sizeof(*root->pending));
		if (!root->pending)
			return -ENOMEM;
		chains.nr_users++;
	}
	root->max_depth = max(root->max_depth, cursor->nr);
	return cs_array__add(&root->pending->starts, cursor->log_end - cursor->nr) ?: 1;
}

static void release(struct callchain_pending *pending)
{
	free(pending->starts.items);
	free(pending);
	if (!--chains.nr_users)
		drop_log();
}

void callchain_log__forget(struct callchain_root *root)
{
	if (root->pending)
		release(root->pending);
	root->pending = NULL;
}

static struct weight weight_at(u32 place)
{
	struct weight weight;

	while (chains.words.items[place] != NO_FRAME)
		place++;
	memcpy(&weight, &chains.words.items[place + 1], sizeof(weight));
	return weight;
}

static void add_weight(struct weight *sum, struct weight more)
{
	sum->period += more.period;
	sum->count += more.count;
}

struct builder {
	struct callchain_root *root;
	u64 min_hit;
	/* The path to the node at hand. */
	struct callchain_cursor cursor;
	u64 nr_stand_ins;
};

static int push(struct builder *builder, struct frame *frame)
{
	return callchain_cursor_append(&builder->cursor, frame->ip, &frame->ms, /*branch=*/false,
				       /*flags=*/NULL, /*nr_loop_iter=*/0, /*iter_cycles=*/0,
				       /*branch_from=*/0, frame->srcline);
}

static int append_path(struct builder *builder, struct weight weight)
{
	builder->cursor.repeats = weight.count - 1;
	return callchain_append(builder->root, &builder->cursor, weight.period) ? -ENOMEM : 0;
}

/* One child that will not show either stands for many, so that the tree forks where it would. */
static int append_stand_in(struct builder *builder, struct weight *hidden)
{
	struct frame frame = { .ip = PERF_CONTEXT_MAX - ++builder->nr_stand_ins };
	struct callchain_cursor_node **last = builder->cursor.last;
	int err;

	if (!hidden->count)
		return 0;

	err = push(builder, &frame) ?: append_path(builder, *hidden);
	builder->cursor.nr--;
	builder->cursor.last = last;
	*hidden = (struct weight){};
	return err;
}

struct child {
	u32 frame;
	struct callchain_pending chains;
};

struct children {
	CS_ARRAY(struct child) list;
	struct weight hidden;
};

/* Make a child of the frame, or hide it. Either way, this takes its weight. */
static int place_child(struct builder *builder, struct children *children, u32 number)
{
	struct frame *frame = &chains.frames.items[number];
	struct weight weight = frame->weight;
	int err = 0;

	frame->weight = (struct weight){};
	frame->child = UINT32_MAX;
	if (number == NO_FRAME)
		return append_path(builder, weight);

	if (weight.period >= builder->min_hit) {
		frame->child = children->list.nr;
		return cs_array__add(&children->list, (struct child){ .frame = number });
	}
	if (children->hidden.period + weight.period >= builder->min_hit)
		err = append_stand_in(builder, &children->hidden);
	add_weight(&children->hidden, weight);
	return err;
}

/* Deal out the chains that have led to the cursor's node, by their next frames. */
static int deal(struct builder *builder, const struct callchain_pending *pending,
		struct children *children)
{
	const u32 *words = chains.words.items;
	int err = 0;

	cs_array__for_each(place, &pending->starts) {
		if (place + AHEAD < pending->starts.items + pending->starts.nr) {
			__builtin_prefetch(words + place[AHEAD]);
			__builtin_prefetch(words + place[AHEAD] + 16);
		}
		add_weight(&chains.frames.items[words[*place]].weight, weight_at(*place));
	}

	cs_array__for_each(place, &pending->starts) {
		const struct frame *frame = &chains.frames.items[words[*place]];

		if (frame->weight.count)
			err = place_child(builder, children, words[*place]) ?: err;
		if (!err && frame->child < children->list.nr)
			err = cs_array__add(&children->list.items[frame->child].chains.starts,
					    *place + 1);
	}
	return err ?: append_stand_in(builder, &children->hidden);
}

static int build_node(struct builder *builder, struct callchain_pending *pending)
{
	struct callchain_cursor_node **last = builder->cursor.last;
	struct children children = {};
	u64 depth = builder->cursor.nr;
	int err = deal(builder, pending, &children);

	zfree(&pending->starts.items);
	cs_array__for_each(child, &children.list) {
		if (!err)
			err = push(builder, &chains.frames.items[child->frame]) ?:
				      build_node(builder, &child->chains);
		free(child->chains.starts.items);
		builder->cursor.nr = depth;
		builder->cursor.last = last;
	}
	free(children.list.items);
	return err;
}

int callchain_log__build(struct callchain_root *root, u64 min_hit)
{
	struct callchain_pending *pending = root->pending;
	struct builder builder = { .root = root, .min_hit = min_hit };
	u64 total = 0;
	int err = 0;

	if (!pending)
		return 0;

	root->pending = NULL;
	for (size_t i = 0; total < min_hit && i < pending->starts.nr; i++)
		total += weight_at(pending->starts.items[i]).period;
	if (total >= min_hit) {
		callchain_cursor_reset(&builder.cursor);
		err = build_node(&builder, pending);
		callchain_cursor_cleanup(&builder.cursor);
	}
	release(pending);
	return err;
}
