// SPDX-License-Identifier: GPL-2.0
#include "tally.h"
#include "samples.h"
#include "util/auxtrace.h"
#include "util/branch.h"
#include "util/callchain.h"
#include "util/sample.h"
#include "util/session.h"
#include "util/symbol.h"
#include <linux/overflow.h>
#include <linux/zalloc.h>

/* A call chain, if there is one, comes right after it. */
struct count_key {
	u64 epoch, setting;
	u64 period;
	u64 kind;
	/* The sample's IP and address; or the ends of a branch entry, and its flags. */
	u64 from, to, flags;
};

#define KEY_WORDS    (sizeof(struct count_key) / sizeof(u64))
#define KIND_PARTIAL BIT(3)
#define KIND_ENTRY   BIT(4)
#define KIND_CHAIN   BIT(5)
#define KIND_SHIFT   8

struct count {
	u64 nr;
	/* Of the first sample. */
	const struct cs_synth_event *event;
	u64 ip, time;
	pid_t pid, tid;
	int cpu, parallelism;
};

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
	return memo__init(&tally->counts, MEMO_MAX_SIZE) ?:
		       memo__init(&tally->steps, MEMO_MAX_SIZE / 2);
}

void cs_tally__exit(struct cs_tally *tally)
{
	memo__exit(&tally->counts);
	memo__exit(&tally->steps);
	zfree(&tally->touched.items);
}

u64 cs_tally__setting(const struct cs_tally *tally, pid_t tid, int cpu)
{
	u16 parallelism = symbol_conf.enable_latency ? max(host(tally)->parallelism, 1) : 0;

	return (u64)tid << 32 | (tally->sum & ITRACE_SUM_CPUS ? 0 : (u16)cpu << 16) | parallelism;
}

static int deliver(struct cs_tally *tally, struct memo_entry *entry)
{
	const struct count_key *key = (const struct count_key *)entry->key;
	const struct count *count = memo_entry__value(entry);
	struct {
		struct branch_stack stack;
		struct branch_entry entry;
	} one = {
		.stack = { .nr = 1, .hw_idx = -1ULL },
		.entry = { .from = key->from, .to = key->to, .flags.value = key->flags },
	};
	struct perf_sample sample = {
		.epoch = key->epoch,
		.ip = count->ip,
		.time = count->time,
		.pid = count->pid,
		.tid = count->tid,
		.cpu = count->cpu,
		.cpumode = key->kind & PERF_RECORD_MISC_CPUMODE_MASK,
		.period = key->period * count->nr,
		.repeats = count->nr - 1,
		.partial = key->kind & KIND_PARTIAL,
	};

	if (key->kind & KIND_ENTRY) {
		sample.branch_stack = &one.stack;
	} else {
		sample.addr = key->to;
		sample.flags = key->flags;
	}
	if (key->kind & KIND_CHAIN)
		sample.callchain = (struct ip_callchain *)(entry->key + KEY_WORDS);

	host(tally)->parallelism = count->parallelism;
	return cs_samples__hand_over(tally->samples, count->event, &sample);
}

static void settle_steps(struct cs_tally *tally)
{
	for (struct memo_entry *entry = NULL; (entry = memo__next(&tally->steps, entry));) {
		const struct step_count *step = memo_entry__value(entry);

		for (u32 i = 0; step->repeats && i < step->nr_touched; i++)
			((struct count *)(tally->counts.words + step->touched[i]))->nr +=
				step->repeats;
	}
	memo__clear(&tally->steps);
}

int cs_tally__flush(struct cs_tally *tally)
{
	struct memo_entry *entry = NULL;
	int parallelism, err = 0;

	if (!tally->sum || !memo__next(&tally->counts, NULL))
		return 0;

	parallelism = host(tally)->parallelism;
	settle_steps(tally);
	while (!err && (entry = memo__next(&tally->counts, entry)))
		err = deliver(tally, entry);
	host(tally)->parallelism = parallelism;
	memo__clear(&tally->counts);
	tally->learning = false;
	return err;
}

static int add_count(struct cs_tally *tally, const struct cs_synth_event *event,
		     const struct perf_sample *sample, const u64 *key, size_t key_words,
		     struct count **count)
{
	*count = memo__add(&tally->counts, key, key_words, sizeof(**count));
	if (!*count) {
		int err = cs_tally__flush(tally);

		if (err)
			return err;
		*count = memo__add(&tally->counts, key, key_words, sizeof(**count));
		if (!*count)
			return -ENOMEM;
	}

	**count = (struct count){
		.event = event,
		.ip = sample->ip,
		.time = sample->time,
		.pid = sample->pid,
		.tid = sample->tid,
		.cpu = sample->cpu,
		.parallelism = host(tally)->parallelism,
	};
	return 0;
}

static __always_inline int count_once(struct cs_tally *tally, const struct cs_synth_event *event,
				      const struct perf_sample *sample, const void *key,
				      size_t key_words)
{
	struct count *count = memo__find(&tally->counts, key, key_words);
	int err = count ? 0 : add_count(tally, event, sample, key, key_words, &count);

	if (err)
		return err;

	count->nr++;
	if (tally->learning)
		return cs_array__add(&tally->touched, (u64 *)count - tally->counts.words);
	return 0;
}

static int count_entries(struct cs_tally *tally, const struct cs_synth_event *event,
			 const struct perf_sample *sample, struct count_key *key)
{
	const struct branch_stack *stack = sample->branch_stack;
	u64 kind = key->kind | KIND_ENTRY;
	int err = 0;

	for (u64 i = 0; !err && i < stack->nr; i++) {
		key->kind = kind | (i + 1 < stack->nr ? KIND_PARTIAL : 0);
		key->from = stack->entries[i].from;
		key->to = stack->entries[i].to;
		key->flags = stack->entries[i].flags.value;
		err = count_once(tally, event, sample, key, KEY_WORDS);
	}
	return err;
}

static int count_chain(struct cs_tally *tally, const struct cs_synth_event *event,
		       const struct perf_sample *sample, const struct count_key *head)
{
	size_t chain_words = 1 + sample->callchain->nr;
	u64 key[KEY_WORDS + chain_words];

	memcpy(key, head, sizeof(*head));
	memcpy(key + KEY_WORDS, sample->callchain, chain_words * sizeof(u64));
	return count_once(tally, event, sample, key, KEY_WORDS + chain_words);
}

int cs_tally__add(struct cs_tally *tally, const struct cs_synth_event *event,
		  const struct perf_sample *sample)
{
	struct count_key key = {
		.epoch = sample->epoch,
		.setting = cs_tally__setting(tally, sample->tid, sample->cpu),
		.period = sample->period,
		.kind = event->id << KIND_SHIFT | sample->cpumode,
		.from = sample->ip,
		.to = sample->addr,
		.flags = sample->flags,
	};

	if (sample->branch_stack)
		return count_entries(tally, event, sample, &key);
	if (!sample->callchain)
		return count_once(tally, event, sample, &key, KEY_WORDS);

	key.kind |= KIND_CHAIN;
	return count_chain(tally, event, sample, &key);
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
