// SPDX-License-Identifier: GPL-2.0
/* Random programs run under random trace units, and each engine must tell what they did. */
#include "../board/formatter.h"
#include "flow.h"
#include "suites.h"
#include "synth/assembler.h"
#include "synth/program.h"
#include "synth/random.h"
#include "synth/unit.h"
#include <inttypes.h>
#include <linux/kernel.h>
#include <stdlib.h>
#include <string.h>

#define DEFAULT_SEEDS 100
#define BLOCKS	      3000
#define NR_TASKS      2
#define KERNEL	      0xffff800080000000
#define OTHER_SOURCE  0x21

/* A switch between tasks shows after the ISB. */
static const char handler_code[] = "nop isb nop eret";

struct task {
	struct program_thread thread;
	/* The block that it is in, of which the rest is still to run from step.start. */
	struct program_step step;
};

struct trial {
	u64 seed;
	/* Use what OpenCSD 1.3.3 lacks: see choose_unit(). */
	bool newest;
	bool traces_kernel;
	char options[160];
	struct synth_unit unit;
	struct program program;
	struct assembler kernel;
	struct task tasks[NR_TASKS], *current;
	u64 time;
	bool in_transaction;

	struct formatter sink;
	struct flow_memory memory;
	struct bytes truth;
	struct flow_item context;
};

static bool one_in(struct trial *t, u32 n)
{
	return random_one_in(&t->seed, n);
}

static void expect(struct trial *t, enum cs_event_type type, u8 detail, u64 value)
{
	flow__add(&t->truth, (struct flow_item){ .type = type, .detail = detail, .value = value });
}

static void expect_context(struct trial *t)
{
	const struct etm_context *now = &t->unit.etm.context;
	u64 ids = (u64)(now->has_vmid ? now->vmid : 0) << 32 |
		  (now->has_context_id ? now->context_id : 0);

	if (now->el != t->context.detail || ids != t->context.value)
		expect(t, FLOW_CONTEXT, now->el, ids);
	t->context.detail = now->el;
	t->context.value = ids;
}

static void expect_code(struct trial *t, u64 start, u64 end, bool taken)
{
	expect_context(t);
	for (u64 addr = start; addr < end; addr += 4)
		flow__add(&t->truth,
			  (struct flow_item){ addr, FLOW_INSN, 4, taken && addr + 4 == end });
}

static void next_block(struct trial *t, struct task *task)
{
	task->step = program_thread__step(&task->thread, &t->seed);
}

static void choose_task(struct trial *t)
{
	u32 task = random_below(&t->seed, NR_TASKS);

	t->current = &t->tasks[task];
	t->unit.etm.context.context_id = 100 + task;
	t->unit.etm.context.vmid = 0x10000 + task;
}

static void trace_on(struct trial *t, enum cs_gap why)
{
	expect(t, CS_EVENT_GAP, why, 0);
	etm__trace_on(&t->unit.etm, t->current->step.start);
}

static void run_handler(struct trial *t)
{
	struct etm *etm = &t->unit.etm;

	etm->context.el = 1;
	etm__enter(etm, KERNEL);
	expect_code(t, KERNEL, KERNEL + 8, false);
	etm__branch(etm, ETM_BARRIER, KERNEL + 8, KERNEL + 8);

	choose_task(t);
	etm_packets__context(&etm->packets, &etm->context);
	expect_code(t, KERNEL + 8, KERNEL + 16, true);
	etm__exception_return(etm);
	etm->context.el = 0;
	etm__enter(etm, t->current->step.start);
}

static void take_exception(struct trial *t, enum etm_exception type, enum cs_exception kind)
{
	etm_packets__exception(&t->unit.etm.packets, type, t->current->step.start);
	expect(t, CS_EVENT_EXCEPTION, kind, t->current->step.start);
	if (t->traces_kernel) {
		run_handler(t);
	} else {
		choose_task(t);
		trace_on(t, CS_GAP_OFF);
	}
}

static void speculate(struct trial *t)
{
	struct etm_packets *p = &t->unit.etm.packets;

	if (one_in(t, 10)) {
		u32 count = 1 + random_below(&t->seed, min(p->max_speculation, 12U));

		for (u32 i = 0; i < count; i++)
			etm_packets__atom(p, one_in(t, 2));
		etm_packets__cancel(p, count, false);
	}
	if (p->unresolved && one_in(t, 6))
		etm_packets__commit(p, 1 + random_below(&t->seed, p->unresolved));
}

/* The packets that say nothing about the flow. */
static void annotate(struct trial *t)
{
	struct etm_packets *p = &t->unit.etm.packets;

	if (one_in(t, 30)) {
		t->time += 1 + ((u64)random_below(&t->seed, 200) << random_below(&t->seed, 40));
		etm_packets__timestamp(p, t->time);
		expect(t, CS_EVENT_TIMESTAMP, 0, t->time);
	}
	if (p->cycle_threshold && one_in(t, 10)) {
		u32 cycles = p->cycle_threshold + random_below(&t->seed, one_in(t, 3) ? 3000 : 20);

		etm_packets__cycles(p, cycles, random_below(&t->seed, p->unresolved + 1));
		expect(t, CS_EVENT_CYCLES, 0, cycles);
	}
	if (p->ete && one_in(t, 100)) {
		t->in_transaction = !t->in_transaction;
		if (t->in_transaction)
			etm_packets__transaction_start(p);
		else
			etm_packets__transaction_commit(p);
		expect(t, t->in_transaction ? CS_EVENT_TX_START : CS_EVENT_TX_COMMIT, 0, 0);
	}
	if (p->ete && t->newest && one_in(t, 100)) {
		etm_packets__instrumentation(p, 0, t->seed);
		expect(t, CS_EVENT_INSTRUMENTATION, 0, t->seed);
	}
}

static void interrupt_block(struct trial *t)
{
	struct program_step *step = &t->current->step;
	u64 stop = step->start + 4 * random_below(&t->seed, (step->end - step->start) / 4);

	expect_code(t, step->start, stop, false);
	step->start = stop;
	if (one_in(t, 2))
		take_exception(t, ETM_EXCEPTION_IRQ, CS_EXCEPTION_INTERRUPT);
	else
		take_exception(t, ETM_EXCEPTION_DATA_ABORT, CS_EXCEPTION_FAULT);
}

/* Returns whether the block gave an atom. Trace that ends may drop what follows the last one. */
static bool finish_block(struct trial *t)
{
	struct program_step step = t->current->step;

	expect_code(t, step.start, step.end, step.flags & ETM_TAKEN);
	next_block(t, t->current);
	if (t->unit.etm.packets.max_speculation && one_in(t, 12))
		step.flags |= ETM_MISPREDICTED;

	if (step.svc)
		take_exception(t, ETM_EXCEPTION_CALL, CS_EXCEPTION_CALL);
	else
		etm__branch(&t->unit.etm, step.flags, step.end, step.next);
	return !step.svc;
}

static void lose_trace(struct trial *t)
{
	bool overflow = one_in(t, 2);

	if (overflow)
		etm__overflow(&t->unit.etm);
	for (u32 n = random_below(&t->seed, 20); n; n--)
		next_block(t, t->current);
	trace_on(t, overflow ? CS_GAP_OVERFLOW : CS_GAP_OFF);
}

static void drain(struct trial *t)
{
	struct bytes *out = &t->unit.etm.packets.out;

	if (t->unit.raw)
		return;

	formatter__take(&t->sink, t->unit.trace_id, out);
	bytes__put_le(out, t->seed, random_below(&t->seed, 8));
	formatter__take(&t->sink, OTHER_SOURCE, out);
}

static void run_tasks(struct trial *t)
{
	/* Some runs are calm, so that long series of atoms are tried too. */
	u32 calm = one_in(t, 3) ? 20 : 1;

	choose_task(t);
	trace_on(t, CS_GAP_OFF);
	for (int i = 0; i < BLOCKS; i++) {
		bool eventful = one_in(t, calm);

		if (eventful && t->unit.etm.packets.max_speculation)
			speculate(t);
		if (eventful)
			annotate(t);

		if (eventful && one_in(t, 40))
			interrupt_block(t);
		else if (finish_block(t) && eventful && one_in(t, 300))
			lose_trace(t);
		if (one_in(t, 20))
			drain(t);
	}
	while (!finish_block(t))
		;
	etm__disable(&t->unit.etm);
	drain(t);
	formatter__flush(&t->sink);
}

/* OpenCSD 1.3.3 lacks PAuth_LR, FEAT_CMPBR, instrumentation packets and commits by cycle counts. */
static int choose_unit(struct trial *t)
{
	static const char *const choices[][4] = {
		{ "ete", "ete raw", "etm4", "etm4" },
		{ "", "return-stack", "return-stack", "broadcast" },
		{ "", "", "speculation=1", "speculation=40" },
		{ "", "", "cycles=4", "cycles=300" },
		{ "sync=0", "sync=64", "sync=256", "sync=4096" },
	};
	int used = scnprintf(t->options, sizeof(t->options), "timestamps cid vmid%s",
			     t->newest ? " cycles-commit" : "");

	for (size_t i = 0; i < ARRAY_SIZE(choices); i++)
		used += scnprintf(t->options + used, sizeof(t->options) - used, " %s",
				  choices[i][random_below(&t->seed, 4)]);
	if (synth_unit__init(&t->unit, 0, t->options))
		return -1;

	t->unit.etm.context.has_context_id = !one_in(t, 4);
	t->unit.etm.context.has_vmid = one_in(t, 3);
	t->traces_kernel = one_in(t, 2);
	return 0;
}

static int load_code(struct trial *t)
{
	static const u64 bases[NR_TASKS] = { 0x400000, 0xaaaaffffc000 };
	struct words words;
	int err;

	assembler__begin(&t->kernel, KERNEL);
	words__init(&words, handler_code);
	assembler__add(&t->kernel, &words);
	err = words__finish(&words) ?: flow_memory__map(&t->memory, t->kernel.images, KERNEL);

	t->program.nr_functions = PROGRAM_DEPTH * (1 + random_below(&t->seed, 8));
	t->program.newest_branches = t->newest;
	t->program.waits = cs_config__traces_waits(&t->unit.config);
	program__generate(&t->program, &t->seed);
	for (int i = 0; !err && i < NR_TASKS; i++) {
		t->tasks[i].thread = (struct program_thread){ .program = &t->program,
							      .base = bases[i] };
		next_block(t, &t->tasks[i]);
		err = flow_memory__map(&t->memory, &t->program.image, bases[i]);
	}
	return err;
}

static struct bytes *trace_of(struct trial *t)
{
	return t->unit.raw ? &t->unit.etm.packets.out : &t->sink.out;
}

static int decode(struct trial *t, enum cs_engine engine, struct bytes *flow)
{
	struct cs_decoder *decoder = cs_decoder__new(&t->unit.config, engine, t->memory.code);
	struct cs_input input = {
		.data = trace_of(t)->data,
		.size = trace_of(t)->size,
		.trace_id = t->unit.raw ? CS_TRACE_ID_RAW : t->unit.trace_id,
	};
	int err;

	if (!decoder)
		return -1;
	decoder->space = &t->memory.space;
	err = flow__decode(flow, decoder, &input, 1 + random_below(&t->seed, FLOW_MAX_ROOM));
	cs_decoder__delete(decoder);
	return err;
}

static bool engine_tells_truth(struct trial *t, enum cs_engine engine)
{
	struct bytes flow = { 0 };
	bool ok = !decode(t, engine, &flow) && flow__equal(&flow, &t->truth);

	if (!ok)
		pr_debug("%s is wrong\n", engine == CS_ENGINE_NATIVE ? "native" : "opencsd");
	bytes__exit(&flow);
	return ok;
}

static bool engines_tell_truth(struct trial *t)
{
	return engine_tells_truth(t, CS_ENGINE_NATIVE) &&
	       (t->newest || engine_tells_truth(t, CS_ENGINE_OPENCSD));
}

/* Spoil the trace so far, add more, and expect the flow to end with all of that. */
static bool recovers(struct trial *t)
{
	struct bytes *trace = trace_of(t), flow = { 0 }, tail;
	const struct flow_item *first;
	bool ok;

	for (int i = 0; i < 30; i++)
		trace->data[random_below(&t->seed, trace->size)] = random_below(&t->seed, 256);

	/* A spoilt packet may take a sync for its payload, or have left elements unresolved. */
	etm_packets__sync(&t->unit.etm.packets);
	etm_packets__sync(&t->unit.etm.packets);
	etm__overflow(&t->unit.etm);
	t->truth.size = 0;
	t->unit.etm.context.has_context_id = t->unit.etm.context.has_vmid = true;
	run_tasks(t);

	/* The context in which the new flow starts may be the old one's last, and so not shown. */
	first = (const void *)t->truth.data;
	while (first->type != FLOW_INSN)
		first++;
	tail = (struct bytes){ (u8 *)first, t->truth.data + t->truth.size - (u8 *)first, 0 };

	ok = !decode(t, CS_ENGINE_NATIVE, &flow) && flow.size >= tail.size &&
	     flow__equal(&(struct bytes){ flow.data + flow.size - tail.size, tail.size, 0 }, &tail);
	bytes__exit(&flow);
	return ok;
}

static bool try_seed(u64 seed, bool newest, bool (*holds)(struct trial *t))
{
	struct trial t = { .seed = seed, .newest = newest };
	bool ok;

	if (flow_memory__init(&t.memory))
		return false;

	ok = !choose_unit(&t) && !load_code(&t);
	if (ok) {
		run_tasks(&t);
		ok = holds(&t);
	}
	if (!ok)
		pr_debug("with seed %" PRIu64 ": %s\n", seed, t.options);

	flow_memory__exit(&t.memory);
	synth_unit__exit(&t.unit);
	program__exit(&t.program);
	assembler__exit(&t.kernel);
	bytes__exit(&t.sink.out);
	bytes__exit(&t.truth);
	return ok;
}

static int try_seeds(bool newest, bool (*holds)(struct trial *t))
{
	const char *setting = getenv("PERF_TEST_CS_ETM_SEEDS");
	u64 seeds = setting ? strtoull(setting, NULL, 0) : DEFAULT_SEEDS;

	TEST_ASSERT_VAL("PERF_TEST_CS_ETM_SEEDS is no count", seeds);
	for (u64 seed = 0; seed < seeds; seed++) {
		if (!try_seed(seed, newest, holds))
			return TEST_FAIL;
	}
	return TEST_OK;
}

static int test__both(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return try_seeds(false, engines_tell_truth);
}

static int test__newest(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return try_seeds(true, engines_tell_truth);
}

static int test__recovery(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	return try_seeds(true, recovers);
}

static struct test_case property_tests[] = {
	TEST_CASE("Both engines tell what ran", both),
	TEST_CASE("Newer branches and packets", newest),
	TEST_CASE("Recovery from random damage", recovery),
	{ .name = NULL },
};

struct test_suite suite__cs_etm_property = {
	.desc = "CoreSight random programs",
	.test_cases = property_tests,
};
