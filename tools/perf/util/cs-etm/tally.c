// SPDX-License-Identifier: GPL-2.0
#include "tally.h"
#include "samples.h"
#include "util/auxtrace.h"
#include "util/branch.h"
#include "util/callchain.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/summed.h"
#include "util/symbol.h"
#include <linux/overflow.h>
#include <linux/zalloc.h>

/* What many samples have in common, which is kept once. */
struct group_key {
	u64 epoch, setting;
	u64 period;
	u64 kind;
	u64 branch_flags;
};

#define KIND_PARTIAL BIT(3)
#define KIND_ENTRY   BIT(4)
#define KIND_CHAIN   BIT(5)
#define KIND_SHIFT   8

/* Where a call chain has the sample's IP: after the marker of its context. */
#define LEAF 1

struct cs_tally_group {
	struct group_key key;
	/* The rest is as in its first sample. */
	const struct cs_synth_event *event;
	u64 ip, time;
	pid_t vm, pid, tid;
	int cpu, parallelism;
};

/*
 * The key of a count is its group, then the sample's IP and any call chain, or the two ends of a
 * branch entry. A chain is kept once for all IPs, with 0 in their place.
 */

struct step_count {
	u64 repeats;
	u32 nr_touched;
	/* Offsets in the memo of counts. */
	u32 touched[];
};

static struct machine *host(const struct cs_tally *tally)
{
	return &tally->samples->session->machines.host;
}

int cs_tally__init(struct cs_tally *tally, struct cs_samples *samples, unsigned int sum)
{
	*tally = (struct cs_tally){ .sum = sum, .samples = samples };
	if (!sum)
		return 0;

	tally->hints = sample_hints__new();
	if (!tally->hints)
		return -ENOMEM;
	return memo__init(&tally->groups, MEMO_MAX_SIZE / 16)	     ?:
		       memo__init(&tally->chains, MEMO_MAX_SIZE / 2) ?:
		       memo__init(&tally->counts, MEMO_MAX_SIZE)     ?:
		       memo__init(&tally->steps, MEMO_MAX_SIZE / 2);
}

void cs_tally__exit(struct cs_tally *tally)
{
	memo__exit(&tally->groups);
	memo__exit(&tally->chains);
	memo__exit(&tally->counts);
	memo__exit(&tally->steps);
	zfree(&tally->touched.items);
	sample_hints__delete(tally->hints);
	tally->hints = NULL;
}

u64 cs_tally__setting(const struct cs_tally *tally, pid_t tid, int cpu)
{
	u16 parallelism = symbol_conf.enable_latency ? max(host(tally)->parallelism, 1) : 0;

	return (u64)tid << 32 | (tally->sum & ITRACE_SUM_CPUS ? 0 : (u16)cpu << 16) | parallelism;
}

static int deliver(struct cs_tally *tally, struct memo_entry *count)
{
	const struct cs_tally_group *group = (void *)(uintptr_t)count->key[0];
	u64 nr = *(u64 *)memo_entry__value(count), kind = group->key.kind;
	struct {
		struct branch_stack stack;
		struct branch_entry entry;
	} one = { .stack = { .nr = 1, .hw_idx = -1ULL } };
	struct perf_sample sample = {
		.epoch = group->key.epoch,
		.ip = kind & KIND_ENTRY ? group->ip : count->key[1],
		.time = group->time,
		.machine_pid = group->vm,
		.pid = group->pid,
		.tid = group->tid,
		.cpu = group->cpu,
		.cpumode = kind & PERF_RECORD_MISC_CPUMODE_MASK,
		.period = group->key.period * nr,
		.repeats = nr - 1,
		.partial = kind & KIND_PARTIAL,
		.hints = tally->hints,
	};

	if (kind & KIND_ENTRY) {
		one.entry.from = count->key[1];
		one.entry.to = count->key[2];
		one.entry.flags.value = group->key.branch_flags;
		sample.branch_stack = &one.stack;
	} else if (kind & KIND_CHAIN) {
		sample.callchain = (struct ip_callchain *)(uintptr_t)count->key[2];
		sample.callchain->ips[LEAF] = sample.ip;
	}

	host(tally)->parallelism = group->parallelism;
	return cs_samples__hand_over(tally->samples, group->event, &sample);
}

static void settle_steps(struct cs_tally *tally)
{
	for (struct memo_entry *entry = NULL; (entry = memo__next(&tally->steps, entry));) {
		const struct step_count *step = memo_entry__value(entry);

		for (u32 i = 0; step->repeats && i < step->nr_touched; i++)
			tally->counts.words[step->touched[i]] += step->repeats;
	}
	memo__clear(&tally->steps);
}

/* Fills in @key[0]. NULL if there is no room. */
static __always_inline u64 *find_count(struct cs_tally *tally, const struct cs_tally_group *group,
				       u64 *key, size_t key_words)
{
	u64 *count;

	if (!group)
		return NULL;

	key[0] = (uintptr_t)group;
	count = memo__find(&tally->counts, key, key_words);
	if (likely(count))
		return count;

	count = memo__add(&tally->counts, key, key_words, sizeof(*count));
	if (count)
		*count = 0;
	return count;
}

static int settle_chain(struct cs_tally *tally)
{
	u64 *key = tally->held_chain, *count;

	if (!key[0])
		return 0;

	count = find_count(tally, (void *)(uintptr_t)key[0], key, ARRAY_SIZE(tally->held_chain));
	key[0] = 0;
	if (!count)
		return -ENOMEM;
	++*count;
	return 0;
}

int cs_tally__flush(struct cs_tally *tally)
{
	struct memo_entry *entry = NULL;
	int parallelism, err;

	if (!tally->sum || !memo__next(&tally->groups, NULL))
		return 0;

	parallelism = host(tally)->parallelism;
	err = settle_chain(tally);
	settle_steps(tally);
	while (!err && (entry = memo__next(&tally->counts, entry)))
		err = deliver(tally, entry);
	host(tally)->parallelism = parallelism;
	memo__clear(&tally->groups);
	memo__clear(&tally->chains);
	memo__clear(&tally->counts);
	tally->last_group = NULL;
	tally->learning = false;
	return err;
}

/* NULL if there is no room. */
static __always_inline struct cs_tally_group *find_group(struct cs_tally *tally,
							 const struct group_key *key,
							 const struct cs_synth_event *event,
							 const struct perf_sample *sample)
{
	struct cs_tally_group *group = tally->last_group;

	if (likely(group && group->key.epoch == key->epoch && group->key.setting == key->setting &&
		   group->key.period == key->period && group->key.kind == key->kind &&
		   group->key.branch_flags == key->branch_flags))
		return group;

	group = memo__find(&tally->groups, (const u64 *)key, sizeof(*key) / sizeof(u64));
	if (!group) {
		group = memo__add(&tally->groups, (const u64 *)key, sizeof(*key) / sizeof(u64),
				  sizeof(*group));
		if (!group)
			return NULL;
		*group = (struct cs_tally_group){
			.key = *key,
			.event = event,
			.ip = sample->ip,
			.time = sample->time,
			.vm = sample->machine_pid,
			.pid = sample->pid,
			.tid = sample->tid,
			.cpu = sample->cpu,
			.parallelism = host(tally)->parallelism,
		};
	}
	tally->last_group = group;
	return group;
}

static int make_room(struct cs_tally *tally)
{
	return memo__next(&tally->counts, NULL) ? cs_tally__flush(tally) : -ENOMEM;
}

static __always_inline int count_once(struct cs_tally *tally, const struct cs_synth_event *event,
				      const struct perf_sample *sample,
				      const struct group_key *group, u64 *key, size_t key_words)
{
	u64 *count;

	while (unlikely(!(count = find_count(tally, find_group(tally, group, event, sample), key,
					     key_words)))) {
		int err = make_room(tally);

		if (err)
			return err;
	}

	++*count;
	return tally->learning ? cs_array__add(&tally->touched, count - tally->counts.words) : 0;
}

static int count_entries(struct cs_tally *tally, const struct cs_synth_event *event,
			 const struct perf_sample *sample, struct group_key group)
{
	const struct branch_stack *stack = sample->branch_stack;
	u64 kind = group.kind | KIND_ENTRY;
	int err = 0;

	for (u64 i = 0; !err && i < stack->nr; i++) {
		u64 key[] = { 0, stack->entries[i].from, stack->entries[i].to };

		group.kind = kind | (i + 1 < stack->nr ? KIND_PARTIAL : 0);
		group.branch_flags = stack->entries[i].flags.value;
		err = count_once(tally, event, sample, &group, key, ARRAY_SIZE(key));
	}
	return err;
}

/* NULL if there is no room. */
static const u64 *find_callers(struct cs_tally *tally, struct ip_callchain *chain)
{
	u64 ip = chain->ips[LEAF];
	u64 *end;

	chain->ips[LEAF] = 0;
	end = memo__find(&tally->chains, (const u64 *)chain, 1 + chain->nr) ?:
		      memo__add(&tally->chains, (const u64 *)chain, 1 + chain->nr, 0);
	chain->ips[LEAF] = ip;
	return end ? end - (1 + chain->nr) : NULL;
}

/* There are many such counts, so each is held back until its slot has come from memory. */
static int count_chain(struct cs_tally *tally, const struct cs_synth_event *event,
		       const struct perf_sample *sample, struct group_key group)
{
	u64 *key = tally->held_chain;
	int err = 0;

	group.kind |= KIND_CHAIN;
	while (!err) {
		const u64 *callers = find_callers(tally, sample->callchain);
		const struct cs_tally_group *found = find_group(tally, &group, event, sample);

		if (callers && found &&
		    memo__has_room(&tally->counts, ARRAY_SIZE(tally->held_chain) + 2)) {
			key[0] = (uintptr_t)found;
			key[1] = sample->ip;
			key[2] = (uintptr_t)callers;
			memo__prefetch(&tally->counts, key, ARRAY_SIZE(tally->held_chain));
			break;
		}
		err = make_room(tally);
	}
	return err;
}

int cs_tally__add(struct cs_tally *tally, const struct cs_synth_event *event,
		  const struct perf_sample *sample)
{
	struct group_key group = {
		.epoch = sample->epoch,
		.setting = cs_tally__setting(tally, sample->tid, sample->cpu),
		.period = sample->period,
		.kind = event->id << KIND_SHIFT | sample->cpumode,
	};
	u64 key[] = { 0, sample->ip };

	/* It has to come first, while its room is still there. */
	if (unlikely(tally->held_chain[0]) && settle_chain(tally))
		return -ENOMEM;

	if (sample->branch_stack)
		return count_entries(tally, event, sample, group);
	if (sample->callchain)
		return count_chain(tally, event, sample, group);
	return count_once(tally, event, sample, &group, key, ARRAY_SIZE(key));
}

void cs_tally__begin_step(struct cs_tally *tally)
{
	tally->touched.nr = 0;
	tally->learning = true;
}

int cs_tally__end_step(struct cs_tally *tally, const struct cs_step_key *key)
{
	size_t nr = tally->touched.nr;
	struct step_count *step;

	/* A flush has taken away some of the counts. */
	if (!tally->learning)
		return 0;

	tally->learning = false;
	step = memo__add(&tally->steps, (const u64 *)key, CS_STEP_KEY_WORDS,
			 struct_size(step, touched, nr));
	if (!step) {
		settle_steps(tally);
		return 0;
	}

	*step = (struct step_count){ .nr_touched = nr };
	if (nr)
		memcpy(step->touched, tally->touched.items, nr * sizeof(*step->touched));
	return 0;
}
