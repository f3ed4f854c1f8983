// SPDX-License-Identifier: GPL-2.0
#include "flow.h"
#include "util/debug.h"
#include "util/strbuf.h"
#include <errno.h>
#include <inttypes.h>
#include <linux/kernel.h>
#include <string.h>

/* How much to print on each side of a difference. */
#define ITEMS_AROUND 24

struct follower {
	struct bytes *flow;
	u64 insns;
	/* Where the decoder said that execution goes on, or 0. */
	u64 promised;
	struct flow_item context, shown;
};

static size_t read_image(const struct cs_image *image, u64 offset, u8 *buf, size_t size)
{
	const struct bytes *code = &container_of(image, struct flow_image, image)->source->code;

	if (offset >= code->size)
		return 0;
	size = min(size, (size_t)(code->size - offset));
	memcpy(buf, code->data + offset, size);
	return size;
}

static int map_nothing(struct cs_space *space __maybe_unused, u64 addr __maybe_unused,
		       bool can_wait __maybe_unused)
{
	return 0;
}

int flow_memory__init(struct flow_memory *memory)
{
	*memory = (struct flow_memory){ .code = cs_code__new() };
	cs_space__init(&memory->space, map_nothing);
	return memory->code ? 0 : -ENOMEM;
}

int flow_memory__map(struct flow_memory *memory, const struct synth_image *source, u64 addr)
{
	for (int i = 0; i < FLOW_MAX_IMAGES; i++) {
		struct flow_image *slot = &memory->images[i];

		if (!slot->source) {
			slot->source = source;
			slot->image.read = read_image;
			slot->image.size = source->code.size;
			if (cs_code__add_image(memory->code, &slot->image))
				break;
		}
		if (slot->source == source)
			return cs_space__map(&memory->space, addr, &slot->image);
	}
	return -E2BIG;
}

void flow_memory__exit(struct flow_memory *memory)
{
	cs_space__clear(&memory->space);
	cs_code__delete(memory->code);
}

static const struct flow_item *items_of(const struct bytes *flow, size_t *count)
{
	*count = flow->size / sizeof(struct flow_item);
	return (const void *)flow->data;
}

static bool under_way(const struct bytes *flow)
{
	size_t count;
	const struct flow_item *items = items_of(flow, &count);

	for (; count && items[count - 1].type != CS_EVENT_GAP; count--) {
		u8 type = items[count - 1].type;

		if (type == FLOW_INSN || type == CS_EVENT_EXCEPTION)
			return true;
	}
	return false;
}

void flow__add(struct bytes *flow, struct flow_item item)
{
	if (item.type != CS_EVENT_GAP || item.detail != CS_GAP_OFF || under_way(flow))
		bytes__append(flow, &item, sizeof(item));
}

static bool same_item(const struct flow_item *a, const struct flow_item *b)
{
	return a->type == b->type && a->value == b->value && a->detail == b->detail &&
	       a->taken == b->taken;
}

static void show_context(struct follower *f)
{
	if (!same_item(&f->context, &f->shown))
		flow__add(f->flow, f->context);
	f->shown = f->context;
}

static void follow_block(struct follower *f, const struct cs_step *step)
{
	const struct cs_block *block = step->block;

	for (unsigned int offset = 0, size; offset < block->size; offset += size) {
		size = cs_insn__size(block->isa, block->code + offset);
		flow__add(f->flow,
			  (struct flow_item){
				  .type = FLOW_INSN,
				  .value = step->ip + offset,
				  .detail = size,
				  .taken = offset + size == block->size && cs_step__taken(step),
			  });
	}
	f->insns += block->insns;
}

static int follow_step(struct follower *f, struct cs_step step)
{
	u32 branches = 0;

	if (f->promised && f->promised != step.ip) {
		pr_debug("execution was to go on at %" PRIx64 ", not %" PRIx64 "\n", f->promised,
			 step.ip);
		return -EPROTO;
	}
	f->promised = 0;

	show_context(f);
	do {
		follow_block(f, &step);
		branches += cs_step__taken(&step);
	} while (cs_step__advance(&step));

	if (step.insns == f->insns && step.branches == branches)
		return 0;
	pr_debug("the step that ends at %" PRIx64 " miscounts\n", cs_step__last_ip(&step));
	return -EPROTO;
}

static void follow_event(struct follower *f, const struct cs_event *event)
{
	const struct cs_context *context = &event->context;
	struct flow_item item = { .type = event->type, .value = event->value };

	if (event->type == CS_EVENT_RESUME) {
		f->context.detail = context->el;
		f->context.value = (u64)(context->has_vmid ? context->vmid : 0) << 32 |
				   (context->has_context_id ? context->context_id : 0);
		f->promised = event->addr;
		return;
	}

	if (event->type == CS_EVENT_TIMESTAMP) {
		f->promised = event->addr;
	} else if (event->type == CS_EVENT_EXCEPTION) {
		show_context(f);
		item.detail = event->exception;
		item.value = event->addr;
		f->promised = 0;
	} else if (event->type == CS_EVENT_GAP) {
		item.detail = event->gap;
		item.value = event->gap == CS_GAP_UNREADABLE ? event->addr : 0;
		f->promised = 0;
	} else if (event->type >= CS_EVENT_TX_START && event->type <= CS_EVENT_TX_FAIL) {
		item.value = 0;
	}
	if (event->type != CS_EVENT_NONE && event->type != CS_EVENT_END)
		flow__add(f->flow, item);
}

int flow__decode(struct bytes *flow, struct cs_decoder *decoder, const struct cs_input *input,
		 int room)
{
	struct follower f = {
		.flow = flow,
		.insns = decoder->insns,
		.context.type = FLOW_CONTEXT,
		.shown.type = FLOW_CONTEXT,
	};
	struct cs_event event = { .type = CS_EVENT_NONE };
	struct cs_step steps[FLOW_MAX_ROOM];
	int err = cs_decoder__start(decoder, input);

	while (!err && event.type != CS_EVENT_END) {
		int count = cs_decoder__run(decoder, steps, room, &event);

		if (count < 0 || count > room)
			return count < 0 ? count : -EPROTO;
		for (int i = 0; !err && i < count; i++)
			err = follow_step(&f, steps[i]);
		follow_event(&f, &event);
	}
	return err;
}

static void describe_event(struct strbuf *text, const struct flow_item *item)
{
	static const char *const exceptions[] = { "irq", "svc", "fault" };
	static const char *const gaps[] = {
		[CS_GAP_OFF] = "off",
		[CS_GAP_OVERFLOW] = "overflow",
		[CS_GAP_DAMAGED] = "damaged",
		[CS_GAP_UNSYNCED] = "unsynced",
		[CS_GAP_UNREADABLE] = "unreadable",
		[CS_GAP_MISMATCH] = "mismatch",
		[CS_GAP_NO_PATH] = "no-path",
	};
	static const char *const others[] = {
		[CS_EVENT_TIMESTAMP] = "ts",	[CS_EVENT_CYCLES] = "cycles",
		[CS_EVENT_TX_START] = "tstart", [CS_EVENT_TX_COMMIT] = "tcommit",
		[CS_EVENT_TX_FAIL] = "tfail",	[CS_EVENT_INSTRUMENTATION] = "instrument",
	};

	if (item->type == FLOW_CONTEXT)
		strbuf_addf(text, " [el%u", item->detail);
	else if (item->type == CS_EVENT_EXCEPTION)
		strbuf_addf(text, " [%s", exceptions[item->detail]);
	else if (item->type == CS_EVENT_GAP)
		strbuf_addf(text, " [%s", gaps[item->detail]);
	else
		strbuf_addf(text, " [%s", others[item->type]);

	if (item->value)
		strbuf_addf(text, " %" PRIx64, item->value);
	strbuf_addch(text, ']');
}

static bool runs_into(const struct flow_item *a, const struct flow_item *b)
{
	return a->type == FLOW_INSN && b->type == FLOW_INSN && !a->taken &&
	       a->value + a->detail == b->value;
}

/* Returns the items from @start up to @end as text, which lives in @text. */
static const char *describe(struct strbuf *text, const struct bytes *flow, size_t start, size_t end)
{
	size_t count;
	const struct flow_item *items = items_of(flow, &count);

	end = min(end, count);
	for (size_t i = start; i < end; i++) {
		size_t first = i;

		if (items[i].type != FLOW_INSN) {
			describe_event(text, &items[i]);
			continue;
		}
		while (i + 1 < end && runs_into(&items[i], &items[i + 1]))
			i++;
		strbuf_addf(text, " %" PRIx64, items[first].value);
		if (i > first)
			strbuf_addf(text, "-%" PRIx64, items[i].value);
		if (items[i].taken)
			strbuf_addch(text, '>');
	}
	strbuf_addch(text, '\0');
	return text->len > 1 ? text->buf + 1 : "";
}

bool flow__reads_as(const struct bytes *flow, const char *expected)
{
	struct strbuf text = STRBUF_INIT;
	const char *found = describe(&text, flow, 0, SIZE_MAX);
	bool same = !strcmp(found, expected);

	if (!same)
		pr_debug("  expected: %s\n     found: %s\n", expected, found);
	strbuf_release(&text);
	return same;
}

bool flow__equal(const struct bytes *flow, const struct bytes *expected)
{
	struct strbuf ours = STRBUF_INIT, theirs = STRBUF_INIT;
	size_t nr_found, nr_expected, i = 0, start;
	const struct flow_item *a = items_of(flow, &nr_found);
	const struct flow_item *b = items_of(expected, &nr_expected);

	while (i < nr_found && i < nr_expected && same_item(&a[i], &b[i]))
		i++;
	if (i == nr_found && i == nr_expected)
		return true;

	start = i - min_t(size_t, i, ITEMS_AROUND);
	pr_debug("item %zu differs\n  expected: %s\n     found: %s\n", i,
		 describe(&theirs, expected, start, i + ITEMS_AROUND),
		 describe(&ours, flow, start, i + ITEMS_AROUND));
	strbuf_release(&ours);
	strbuf_release(&theirs);
	return false;
}
