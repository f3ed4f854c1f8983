// SPDX-License-Identifier: GPL-2.0
#include "script-cache.h"
#include "branch.h"
#include "callchain.h"
#include "event.h"
#include "evsel_fprintf.h"
#include "machine.h"
#include "memo.h"
#include "sample.h"
#include "thread-stack.h"
#include "thread.h"
#include <errno.h>
#include <linux/bitfield.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/time64.h>
#include <linux/zalloc.h>
#include <stdlib.h>
#include <string.h>

/* What follows the time in the start of a line: a colon and a space. */
#define TIME_SUFFIX 2

enum text_kind {
	TEXT_START,
	TEXT_REST,
	TEXT_BRANCH,
	TEXT_FRAME,
	NR_TEXT_KINDS,
};

/* The words of the key of a line's rest. */
enum {
	REST_HEAD,
	REST_EPOCH,
	REST_IP,
	REST_ADDR,
	REST_PERIOD,
	REST_FLAGS_AND_THREAD,
	REST_LAYOUT,
	REST_WORDS,
};

/* The spacing's place in REST_LAYOUT. */
#define SPACING_BITS GENMASK_ULL(31, 8)

struct text {
	/* The text of its kind that was last wanted after it. */
	struct text *successor;
	u32 size;
	/* In a start, the fraction of a second that it shows. In a rest, the spacing after it. */
	u32 note;
	/* In a rest: where the call chain goes, if not 0, and the options for that. */
	u32 chain_at, chain_opts;
	char bytes[];
};

struct script_cache {
	struct script_printer printer;
	/* Does the rest of a line depend on which thread of the process it is? */
	bool by_thread;
	bool omits_start;
	struct memo texts;
	struct text *last[NR_TEXT_KINDS];
	/* Where text is printed for the first time. */
	FILE *draft;
	char *draft_bytes;
	size_t draft_size;
	u32 draft_chain_at, draft_chain_opts;
	struct brstack_forms forms;
};

struct script_cache *script_cache__new(const struct script_printer *printer)
{
	struct script_cache *cache = zalloc(sizeof(*cache));

	if (!cache)
		return NULL;

	cache->printer = *printer;
	cache->by_thread = symbol_conf.comm_list || symbol_conf.tid_list;
	cache->draft = open_memstream(&cache->draft_bytes, &cache->draft_size);
	if (!cache->draft || memo__init(&cache->texts, MEMO_MAX_SIZE * 3 / 4)) {
		script_cache__delete(cache);
		return NULL;
	}
	return cache;
}

void script_cache__delete(struct script_cache *cache)
{
	if (!cache)
		return;

	if (cache->draft)
		fclose(cache->draft);
	free(cache->draft_bytes);
	memo__exit(&cache->texts);
	free(cache);
}

static u64 key_head(enum text_kind kind, const struct perf_sample *sample)
{
	return (uintptr_t)sample->evsel << 8 | kind << 3 | sample->cpumode;
}

/* Programs repeat themselves, and a good guess spares a hash and a cache miss. */
static __always_inline struct text *find_text(struct script_cache *cache, enum text_kind kind,
					      const u64 *key, size_t key_words)
{
	struct text *last = cache->last[kind], *text = last ? last->successor : NULL;

	if (!text || !memo__is_for(text, key, key_words)) {
		text = memo__find(&cache->texts, key, key_words);
		if (last)
			last->successor = text;
	}
	cache->last[kind] = text;
	return text;
}

/* Keep what is in the draft, and empty it. This may drop all other texts. NULL if out of memory. */
static struct text *keep_draft(struct script_cache *cache, enum text_kind kind, const u64 *key,
			       size_t key_words)
{
	struct text *text;
	size_t size;

	if (fflush(cache->draft))
		return NULL;
	size = cache->draft_size;
	if (fseek(cache->draft, 0, SEEK_SET))
		return NULL;

	text = memo__add(&cache->texts, key, key_words, sizeof(*text) + size);
	if (!text) {
		memo__clear(&cache->texts);
		memset(cache->last, 0, sizeof(cache->last));
		text = memo__add(&cache->texts, key, key_words, sizeof(*text) + size);
	}
	if (text) {
		*text = (struct text){ .size = size };
		memcpy(text->bytes, cache->draft_bytes, size);
	}
	cache->last[kind] = text;
	return text;
}

static void put_text(const struct text *text, FILE *fp)
{
	fwrite_unlocked(text->bytes, 1, text->size, fp);
}

static void set_fraction(struct text *start, u32 fraction)
{
	char *digit = start->bytes + start->size - TIME_SUFFIX;

	for (u32 old = start->note, new = fraction; old != new; old /= 10, new /= 10)
		*--digit = '0' + new % 10;
	start->note = fraction;
}

static void format_start(const struct script_printer *printer, struct perf_sample *sample,
			 struct machine *machine, FILE *fp)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);

	printer->print_start(printer->script, sample, thread, sample->evsel, PERF_RECORD_SAMPLE,
			     fp);
	thread__put(thread);
}

/* This may drop all other texts. */
static int print_start(struct script_cache *cache, const struct script_line *line,
		       struct perf_sample *sample, struct machine *machine, FILE *fp)
{
	u64 time = line->time_digits ? sample->time : 0;
	u64 key[] = { key_head(TEXT_START, sample), sample->epoch,
		      (u64)sample->tid << 32 | sample->cpu,
		      (u64)sample->vcpu << 40 | time / NSEC_PER_SEC };
	u32 fraction = time % NSEC_PER_SEC;
	struct text *start;

	if (line->time_digits == SCRIPT_TIME_OTHER) {
		format_start(&cache->printer, sample, machine, fp);
		cache->last[TEXT_START] = NULL;
		return 0;
	}

	if (line->time_digits == 6)
		fraction /= NSEC_PER_USEC;
	start = find_text(cache, TEXT_START, key, ARRAY_SIZE(key));
	if (likely(start)) {
		set_fraction(start, fraction);
		put_text(start, fp);
		return 0;
	}

	format_start(&cache->printer, sample, machine, cache->draft);
	start = keep_draft(cache, TEXT_START, key, ARRAY_SIZE(key));
	if (!start)
		return -ENOMEM;
	start->note = fraction;
	put_text(start, fp);
	return 0;
}

bool script_cache__omits_start(const struct script_cache *cache)
{
	return cache && cache->omits_start;
}

static int draft_rest(struct script_cache *cache, const struct script_line *line,
		      struct perf_sample *sample, struct machine *machine)
{
	FILE *out = *line->fp;
	int err;

	*line->fp = cache->draft;
	cache->omits_start = true;
	cache->draft_chain_at = 0;
	err = cache->printer.print_rest(cache->printer.tool, line->event, sample, machine);
	cache->omits_start = false;
	*line->fp = out;
	return err;
}

static __always_inline int find_rest(struct script_cache *cache, const struct script_line *line,
				     struct perf_sample *sample, struct machine *machine,
				     const u64 *key, struct text **rest)
{
	int err;

	*rest = find_text(cache, TEXT_REST, key, REST_WORDS);
	if (likely(*rest))
		return 0;

	err = draft_rest(cache, line, sample, machine);
	if (err) {
		fseek(cache->draft, 0, SEEK_SET);
		return err;
	}
	*rest = keep_draft(cache, TEXT_REST, key, REST_WORDS);
	if (!*rest)
		return -ENOMEM;
	(*rest)->note = *cache->printer.spacing;
	(*rest)->chain_at = cache->draft_chain_at;
	(*rest)->chain_opts = cache->draft_chain_opts;
	return 0;
}

/* If making other texts has dropped @rest, make it again. */
static __always_inline int renew_rest(struct script_cache *cache, const struct script_line *line,
				      struct perf_sample *sample, struct machine *machine,
				      const u64 *key, struct text **rest)
{
	if (likely(cache->last[TEXT_REST]))
		return 0;

	*cache->printer.spacing = FIELD_GET(SPACING_BITS, key[REST_LAYOUT]);
	return find_rest(cache, line, sample, machine, key, rest);
}

/* 0 for a thread with no stack, which prints otherwise than one whose stack is empty. */
static u64 stack_depth(const struct perf_sample *sample, struct machine *machine)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	u32 depth = thread && thread__ts(thread) ? 1 + thread_stack__depth(thread, sample->cpu) : 0;

	thread__put(thread);
	return depth;
}

/* Print @rest up to its call chain, and then that. This may drop all texts. */
static int print_through_chain(struct script_cache *cache, const struct text *rest,
			       struct perf_sample *sample, struct machine *machine, FILE *fp)
{
	struct thread *thread = machine__findnew_thread(machine, sample->pid, sample->tid);
	int err;

	if (!thread)
		return -ENOMEM;

	fwrite_unlocked(rest->bytes, 1, rest->chain_at, fp);
	err = script_cache__print_chain(cache, sample, thread, rest->chain_opts, fp);
	thread__put(thread);
	return err;
}

/*
 * After the line with @key, which began with the last start, print those of the sample's followers
 * that are known. Returns how many.
 */
static int print_followers(struct script_cache *cache, struct perf_sample *sample, u64 *key,
			   FILE *fp)
{
	const struct text *start = cache->last[TEXT_START];
	int *spacing = cache->printer.spacing;
	u32 left = sample->followers, printed;
	char lines[SZ_8K];
	size_t size = 0;

	for (; left; left--) {
		const struct text *rest;

		key[REST_IP] += sample->insn_len;
		key[REST_LAYOUT] = (key[REST_LAYOUT] & ~SPACING_BITS) |
				   FIELD_PREP(SPACING_BITS, *spacing);
		if (left == 1)
			key[REST_FLAGS_AND_THREAD] = (u64)sample->last_flags << 32 |
						     (u32)key[REST_FLAGS_AND_THREAD];
		rest = find_text(cache, TEXT_REST, key, REST_WORDS);
		if (!rest || !rest->size || start->size + rest->size > sizeof(lines) - size)
			break;

		memcpy(lines + size, start->bytes, start->size);
		memcpy(lines + size + start->size, rest->bytes, rest->size);
		size += start->size + rest->size;
		*spacing = rest->note;
	}
	fwrite_unlocked(lines, 1, size, fp);
	printed = sample->followers - left;
	sample->followers = left;
	return printed;
}

int script_cache__print_line(struct script_cache *cache, const struct script_line *line,
			     struct perf_sample *sample, struct machine *machine)
{
	int *spacing = cache->printer.spacing;
	FILE *fp = *line->fp;
	u64 depth = line->by_depth ? stack_depth(sample, machine) : 0;
	u64 key[REST_WORDS] = {
		[REST_HEAD] = key_head(TEXT_REST, sample),
		[REST_EPOCH] = sample->epoch,
		[REST_IP] = sample->ip,
		[REST_ADDR] = sample->addr,
		[REST_PERIOD] = sample->period,
		[REST_FLAGS_AND_THREAD] = (u64)sample->flags << 32 |
					  (cache->by_thread ? sample->tid : 0),
		[REST_LAYOUT] = depth << 32 | FIELD_PREP(SPACING_BITS, *spacing) | sample->insn_len,
	};
	struct text *rest;
	int ret = find_rest(cache, line, sample, machine, key, &rest);

	if (ret || !rest->size)
		return ret;

	ret = print_start(cache, line, sample, machine, fp) ?:
		      renew_rest(cache, line, sample, machine, key, &rest);
	if (!ret && rest->chain_at)
		ret = print_through_chain(cache, rest, sample, machine, fp) ?:
			      renew_rest(cache, line, sample, machine, key, &rest);
	if (ret)
		return ret;

	*spacing = rest->note;
	fwrite_unlocked(rest->bytes + rest->chain_at, 1, rest->size - rest->chain_at, fp);
	if (sample->followers && !rest->chain_at && cache->last[TEXT_START])
		return 1 + print_followers(cache, sample, key, fp);
	return 1;
}

int script_cache__print_brstack(struct script_cache *cache, script_brstack_fn print, bool is_bare,
				struct perf_sample *sample, struct thread *thread, FILE *fp)
{
	struct branch_entry *entries = perf_sample__branch_entries(sample);

	if (!cache || !sample->epoch || !sample->branch_stack)
		return min(print(sample, thread, sample->evsel, fp), 0);
	if (is_bare) {
		brstack_forms__print(&cache->forms, print, sample, thread, fp);
		return 0;
	}

	for (u64 i = 0; i < sample->branch_stack->nr; i++) {
		u64 key[] = { key_head(TEXT_BRANCH, sample), sample->epoch, entries[i].from,
			      entries[i].to, entries[i].flags.value };
		struct text *text = find_text(cache, TEXT_BRANCH, key, ARRAY_SIZE(key));

		if (unlikely(!text)) {
			brstack__print_entry(print, sample, thread, entries[i], cache->draft);
			text = keep_draft(cache, TEXT_BRANCH, key, ARRAY_SIZE(key));
			if (!text)
				return -ENOMEM;
		}
		put_text(text, fp);
	}
	return 0;
}

bool script_cache__takes_chain(const struct script_cache *cache, const struct perf_sample *sample,
			       unsigned int max_stack)
{
	return cache && sample->epoch && symbol_conf.use_callchain && sample->callchain &&
	       sample->callchain->nr <= max_stack && !symbol_conf.bt_stop_list &&
	       callchain_param.order == ORDER_CALLEE && !callchain_param.branch_callstack;
}

static int draft_frame(struct script_cache *cache, const struct perf_sample *sample,
		       struct thread *thread, u64 context, u64 ip, unsigned int print_opts)
{
	struct callchain_cursor *cursor = get_tls_callchain_cursor();
	struct {
		struct ip_callchain chain;
		u64 ips[2];
	} one = { .chain.nr = 2, .ips = { context, ip } };
	struct perf_sample part = *sample;
	int err;

	part.callchain = &one.chain;
	err = thread__resolve_callchain(thread, cursor, &part, /*parent=*/NULL, /*root_al=*/NULL,
					/*max_stack=*/1);
	if (!err)
		sample__fprintf_callchain(&part, /*left_alignment=*/0, print_opts, cursor,
					  /*bt_stop_list=*/NULL, cache->draft);
	return err;
}

int script_cache__print_chain(struct script_cache *cache, struct perf_sample *sample,
			      struct thread *thread, unsigned int print_opts, FILE *fp)
{
	u64 context = PERF_CONTEXT_USER;

	/* The line is kept for any chain. */
	if (cache->omits_start) {
		cache->draft_chain_at = ftell(cache->draft);
		cache->draft_chain_opts = print_opts;
		return 0;
	}

	for (u64 i = 0; i < sample->callchain->nr; i++) {
		u64 ip = sample->callchain->ips[i];
		u64 key[] = { key_head(TEXT_FRAME, sample), sample->epoch, context, ip };
		struct text *text;

		if (ip >= PERF_CONTEXT_MAX) {
			context = ip;
			continue;
		}

		text = find_text(cache, TEXT_FRAME, key, ARRAY_SIZE(key));
		if (unlikely(!text)) {
			int err = draft_frame(cache, sample, thread, context, ip, print_opts);

			if (err)
				return err;
			text = keep_draft(cache, TEXT_FRAME, key, ARRAY_SIZE(key));
			if (!text)
				return -ENOMEM;
		}
		put_text(text, fp);
	}
	return 0;
}
