// SPDX-License-Identifier: GPL-2.0
/* Each kind of packet, against one program. Values in a flow are hexadecimal: see flow.h. */
#include "flow.h"
#include "suites.h"
#include "synth/packet-script.h"
#include "synth/unit.h"
#include <linux/kernel.h>
#include <string.h>

#define KERNEL 0xffff800080000000
#define VECTOR "ffff800080000000-ffff800080000004>"

/* clang-format off */
static const char user_code[] =
	/* 1000 */ "main:   nop  nop  bl leaf  nop  b.ne main  blr  b main "
	/* 101c */ "leaf:   nop  ret "
	/* 1024 */ "sys:    nop  svc  nop  ret "
	/* 1034 */ "idle:   nop  wfi  isb  tstart  nop  ret "
	/* 104c */ "ladder: cbz main  nop  cbz main  nop  cbz main  b ladder "
	/* 1064 */ "broken: nop  udf  b main "
	/* 1070 */ ".org 2000  .a32  arm: nop  blr  b arm "
	/* 200c */ ".t32  thumb: nop  nop.w  b.ne thumb  bl stub  ret  stub: ret "
	/* 201c */ ".org 3000  .a64  long: nop*2000  b main "
	/* 4f44 */ "edge:   nop  nop";
/* clang-format on */
static const char kernel_code[] = "vector: nop  eret";

struct example {
	const char *unit, *packets, *flow;
	/* Why OpenCSD is left out, or NULL. */
	const char *opencsd_lacks;
};

struct rig {
	struct assembler as;
	struct flow_memory memory;
	bool failed;
};

static void add_image(struct rig *rig, u64 addr, const char *code)
{
	int index = assembler__begin(&rig->as, addr);
	struct words words;

	words__init(&words, code);
	assembler__add(&rig->as, &words);
	if (words__finish(&words) || assembler__link(&rig->as) ||
	    flow_memory__map(&rig->memory, &rig->as.images[index], addr))
		rig->failed = true;
}

static int rig__init(struct rig *rig)
{
	*rig = (struct rig){ 0 };
	if (flow_memory__init(&rig->memory))
		return -1;
	add_image(rig, 0x1000, user_code);
	add_image(rig, KERNEL, kernel_code);
	return 0;
}

static int rig__finish(struct rig *rig)
{
	flow_memory__exit(&rig->memory);
	assembler__exit(&rig->as);
	return rig->failed ? TEST_FAIL : TEST_OK;
}

/* Returns a decoder for the example's trace, which is @input and lives in @unit, or NULL. */
static struct cs_decoder *encode(struct rig *rig, const struct example *e, enum cs_engine engine,
				 struct synth_unit *unit, struct cs_input *input)
{
	struct cs_decoder *decoder = NULL;
	struct words words;
	int err = synth_unit__init(unit, 0, e->unit);

	words__init(&words, e->packets);
	packet_script__run(&unit->etm, &rig->as, &words);
	*input = (struct cs_input){
		.data = unit->etm.packets.out.data,
		.size = unit->etm.packets.out.size,
		.trace_id = CS_TRACE_ID_RAW,
	};
	if (!words__finish(&words) && !err)
		decoder = cs_decoder__new(&unit->config, engine, rig->memory.code);
	if (decoder)
		decoder->space = &rig->memory.space;
	return decoder;
}

static void run_engine(struct rig *rig, const struct example *e, enum cs_engine engine)
{
	struct bytes flow = { 0 };
	struct synth_unit unit;
	struct cs_input input;
	struct cs_decoder *decoder = encode(rig, e, engine, &unit, &input);
	bool ok = decoder;

	/* The second time, the caches are warm and the decoder has state to forget. */
	for (int room = 1; ok && room <= FLOW_MAX_ROOM; room *= FLOW_MAX_ROOM) {
		flow.size = 0;
		ok = !flow__decode(&flow, decoder, &input, room) && flow__reads_as(&flow, e->flow);
	}
	if (!ok) {
		pr_debug("%s is wrong on (%s) %s\n",
			 engine == CS_ENGINE_NATIVE ? "native" : "opencsd", e->unit, e->packets);
		rig->failed = true;
	}
	cs_decoder__delete(decoder);
	synth_unit__exit(&unit);
	bytes__exit(&flow);
}

static void run_example(struct rig *rig, const struct example *e)
{
	run_engine(rig, e, CS_ENGINE_NATIVE);
	if (!e->opencsd_lacks)
		run_engine(rig, e, CS_ENGINE_OPENCSD);
}

static int test__examples(struct test_suite *test, int subtest)
{
	struct rig rig;

	TEST_ASSERT_VAL("no memory", !rig__init(&rig));
	for (const struct example *e = test->test_cases[subtest].priv; e->unit; e++)
		run_example(&rig, e);
	return rig__finish(&rig);
}

/* What @header stands for, oldest first. */
static void spell_atoms(u8 header, char *atoms)
{
	static const char *const fixed[256] = {
		[0xd5] = "NNNNN", [0xd6] = "NENEN", [0xd7] = "ENENE", [0xf5] = "NEEEE",
		[0xdc] = "NEEE",  [0xdd] = "NNNN",  [0xde] = "NENE",  [0xdf] = "ENEN",
	};
	int count = header >= 0xf8 ? 3 : header >= 0xf6 ? 1 : (header & 0xfc) == 0xd8 ? 2 : 0;

	if (fixed[header]) {
		memcpy(atoms, fixed[header], strlen(fixed[header]) + 1);
	} else if (count) {
		for (int i = 0; i < count; i++)
			atoms[i] = header >> i & 1 ? 'E' : 'N';
	} else {
		count = (header & 0x1f) + 3;
		memset(atoms, 'E', count);
		atoms[count] = header & 0x20 ? 'N' : 'E';
	}
}

static int test__atoms(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	char code[512], packets[32], flow[512];
	struct rig rig;

	/* Each branches over the next, so no two series of atoms give one path. */
	for (int i = 0, used = 0; i < 25; i++)
		used += scnprintf(code + used, sizeof(code) - used, "b.ne %x nop ", 0x8008 + 8 * i);
	TEST_ASSERT_VAL("no memory", !rig__init(&rig));
	add_image(&rig, 0x8000, code);

	for (int header = 0xc0; header <= 0xff; header++) {
		char atoms[25] = "";
		int used = 0, start = 0;

		spell_atoms(header, atoms);
		for (int i = 0; atoms[i]; i++) {
			if (atoms[i] == 'N' && atoms[i + 1])
				continue;
			used += scnprintf(flow + used, sizeof(flow) - used, " %x",
					  0x8000 + 8 * start);
			if (i > start)
				used += scnprintf(flow + used, sizeof(flow) - used, "-%x",
						  0x8000 + 8 * i);
			if (atoms[i] == 'E')
				used += scnprintf(flow + used, sizeof(flow) - used, ">");
			start = i + 1;
		}
		scnprintf(packets, sizeof(packets), "start 8000 bytes %02x", header);
		run_example(&rig, &(struct example){ "", packets, flow + 1, NULL });
	}
	return rig__finish(&rig);
}

static struct example addresses[] = {
	{ "", "start main EE to main+c NE to sys+8 E",
	  "1000-1008> 101c-1020> 100c-1014> 102c-1030>", NULL },
	{ "", "start leaf E to long E", "101c-1020> 3000-4f40>", NULL },
	{ "", "start leaf E bytes 9a07080000 E", "101c-1020> 101c-1020>", NULL },
	{ "", "start leaf E to vector E to leaf E", "101c-1020> " VECTOR " 101c-1020>", NULL },
	/* A 32-bit address keeps the high half of the last one. */
	{ "", "start vector E bytes 9a01000080 E", VECTOR " ffff800080000004>", NULL },
	/* Each entry of the history, which a match also adds to. */
	{ "", "start 1020 E to 1030 E to 1048 E bytes 92 E bytes 91 E bytes 90 E",
	  "1020> 1030> 1048> 1020> 1048> 1048>", NULL },
	{ "", "start vector E sync context to leaf E", VECTOR " 101c-1020>", NULL },
	{ "", "start main E on sys+8 E", "1000-1008> [off] 102c-1030>", NULL },
	/* Events, ignored bytes and a periodic sync leave the flow as it is. */
	{ "", "start main E bytes 7170 sync enter leaf E", "1000-1008> 101c-1020>", NULL },
	{ "broadcast", "start main E to leaf E to main+c E to main E",
	  "1000-1008> 101c-1020> 100c-1010> 1000-1008>", NULL },
	{ "return-stack", "start main EENE to leaf EE",
	  "1000-1008> 101c-1020> 100c-1014> 101c-1020> 1018>", NULL },
	/* An address overrides the return stack and leaves it as it was. */
	{ "return-stack", "start main EE to sys+8 EE",
	  "1000-1008> 101c-1020> 102c-1030> 100c-1010>", NULL },
	{ "return-stack", "start main EE irq main+10", "1000-1008> 101c-1020> 100c [irq 1010]",
	  NULL },
	{ "", "start ladder source ladder+10 E", "104c-105c> 1000-1008>", NULL },
	{ "", "start ladder+8 source ladder+14 source ladder+14", "1054-1060> 104c-1060>", NULL },
	{ "", "start main+c source main+14 to leaf E", "100c-1014> 101c-1020>", NULL },
	{ "q", "start main q 2 main+8 E", "1000-1008>", NULL },
	{ "q", "start main q 3 leaf E", "1000-1008> 101c-1020>", NULL },
	{ "q", "start main E q 40 sys+8 E", "1000-1008> [no-path] 102c-1030>", NULL },
	{ "q", "start main E bytes ac28 to sys+8 E", "1000-1008> [no-path] 102c-1030>", NULL },
	{ "q", "start main E bytes af to sys+8 E", "1000-1008> [no-path] 102c-1030>", NULL },
	{ NULL, NULL, NULL, NULL },
};

static struct example contexts[] = {
	{ "cid", "cid 7 start main E cid 0x12345678 context E",
	  "[el0 7] 1000-1008> [el0 12345678] 101c-1020>", NULL },
	/* An ID holds until another is given. */
	{ "cid vmid", "el2 vmid 5 cid 7 start main E no-ids el0 context E",
	  "[el2 500000007] 1000-1008> [el0 500000007] 101c-1020>", NULL },
	{ "etm4 vmid idr2=0x488", "vmid 9 cid 7 start main E bytes 80 E",
	  "[el0 900000007] 1000-1008> 101c-1020>", NULL },
	{ "", "aarch32 start arm E to thumb ENEE to thumb+c E to arm+8 E",
	  "2000-2004> 200c-2012> 200c-2014> 201a> 2018> 2008>", NULL },
	{ "return-stack", "aarch32 start arm E to thumb NEEEE",
	  "2000-2004> 200c-2014> 201a> 2018> 2008>", NULL },
	{ "etm4",
	  "aarch32 start thumb irq thumb+6 aarch64 el1 enter vector E eret aarch32 el0 enter thumb+6 E",
	  "200c-200e [irq 2012] [el1] " VECTOR " [el0] 2012>", NULL },
	/* Waits take an atom only where the unit says so. */
	{ "", "start idle EEEE", "1034-1048>", NULL },
	{ "idr2=0x40001088", "start idle EEE", "1034-1048>", NULL },
	{ NULL, NULL, NULL, NULL },
};

static struct example exceptions[] = {
	{ "", "start sys svc sys+8 el1 enter vector E el0 enter sys+8 E",
	  "1024-1028 [svc 102c] [el1] " VECTOR " [el0] 102c-1030>", NULL },
	{ "etm4", "start sys svc sys+8 el1 enter vector E eret el0 enter sys+8 E",
	  "1024-1028 [svc 102c] [el1] " VECTOR " [el0] 102c-1030>", NULL },
	{ "", "start sys svc sys+8 on sys+8 E", "1024-1028 [svc 102c] [off] 102c-1030>", NULL },
	{ "", "start main E irq leaf", "1000-1008> [irq 101c]", NULL },
	{ "", "start main fiq main+4 el1 enter vector serror vector",
	  "1000 [irq 1004] [el1] [irq ffff800080000000]", NULL },
	{ "", "el1 start vector E el0 enter main irq main", "[el1] " VECTOR " [el0] [irq 1000]",
	  NULL },
	{ "", "start main data-abort main+4 on main+4 trap main+8 on leaf alignment leaf",
	  "1000 [fault 1004] [off] 1004 [fault 1008] [off] [fault 101c]", NULL },
	{ "", "start leaf E to 9000 insn-abort 9000", "101c-1020> [fault 9000]", NULL },
	{ "", "start broken trap broken+4", "1064 [fault 1068]", NULL },
	{ "", "start long irq long+1800", "3000-47fc [irq 4800]", NULL },
	/* This form says that the return address is also the last branch's target. */
	{ "", "start leaf E bytes 065c to sys", "101c-1020> [irq 1024]", NULL },
	{ NULL, NULL, NULL, NULL },
};

static struct example values[] = {
	{ "timestamps", "start main ts 0x8123456789abcdef E ts 0x8123456789abcdf0 E",
	  "[ts 8123456789abcdef] 1000-1008> [ts 8123456789abcdf0] 101c-1020>", NULL },
	{ "timestamps", "start main ts 0x100 E ts 0x4000 E ts 0x4001",
	  "[ts 100] 1000-1008> [ts 4000] 101c-1020> [ts 4001]", NULL },
	{ "timestamps", "start leaf E ts 1 to main E", "101c-1020> [ts 1] 1000-1008>", NULL },
	{ "timestamps markers", "start main ts 1 E marker ts 2 E", "1000-1008> [ts 2] 101c-1020>",
	  NULL },
	/* The count in a timestamp is part of the next cycle count, so it is no event. */
	{ "timestamps cycles=4", "start main bytes 03058101 E", "[ts 5] 1000-1008>", NULL },
	{ "cycles=16", "start main E cycles 0x13 E cycles 0x1f cycles 0x400 bytes 0f",
	  "1000-1008> [cycles 13] 101c-1020> [cycles 1f] [cycles 400] [cycles]", NULL },
	{ "", "start idle+c E tstart E tcommit to main E",
	  "1040 [tstart] 1044-1048> [tcommit] 1000-1008>", NULL },
	{ "", "start idle+c E tstart E to main tfail enter idle+10 E",
	  "1040 [tstart] 1044-1048> [tfail] 1044-1048>", NULL },
	{ "", "start main E instrument 0xfedcba9876543210 E",
	  "1000-1008> [instrument fedcba9876543210] 101c-1020>", "instrumentation" },
	{ NULL, NULL, NULL, NULL },
};

#define DEEP "speculation=32"

static struct example speculation[] = {
	{ DEEP, "start ladder NNE commit 2", "104c-1054", NULL },
	{ "speculation=2", "start ladder NNNEN", "104c-105c", NULL },
	{ DEEP, "start ladder NEEE cancel 3 NE commit 3", "104c-105c>", NULL },
	{ DEEP, "start ladder NN mispredict 0 commit 2", "104c-1054>", NULL },
	{ DEEP, "start ladder EN mispredict 1 E commit 2", "104c-1054>", NULL },
	{ DEEP, "start ladder NEEEE mispredict 4 commit 1", "104c>", NULL },
	{ DEEP, "start ladder NEEEEEEE mispredict 7 commit 1", "104c>", NULL },
	/* These have atoms of their own, which come before the cancel and the mispredict. */
	{ DEEP, "start ladder bytes 31 bytes 33 commit 2", "104c-1054>", NULL },
	{ DEEP, "start ladder bytes 36 E commit 2", "104c-1054>", NULL },
	{ DEEP, "start ladder NE bytes 39 commit 1", "104c>", NULL },
	/* A cancel takes addresses and exceptions with it, but not timestamps. */
	{ DEEP, "start main EE to sys cancel 1 E to main+c E commit 3",
	  "1000-1008> 101c-1020> 100c-1010>", NULL },
	{ DEEP, "start main E irq leaf cancel 1 E commit 2", "1000-1008> 101c-1020>", NULL },
	{ DEEP " timestamps", "start main EE ts 9 cancel 1 E commit 2",
	  "1000-1008> [ts 9] 101c-1020>", NULL },
	{ DEEP, "start main EE instrument 9 cancel 1 E commit 2",
	  "1000-1008> [instrument 9] 101c-1020>", "instrumentation" },
	{ DEEP " cycles=4 cycles-commit", "start ladder NNN cycles 4 1 cycles 9 2 E commit 1",
	  "104c-105c [cycles 4] [cycles 9] 1060>", "commits by cycle counts" },
	{ NULL, NULL, NULL, NULL },
};

static struct example damage[] = {
	{ "", "bytes f7f70000950300 start main E", "[unsynced] 1000-1008>", NULL },
	{ "", "start main E bytes 08 EE to sys start leaf E", "1000-1008> [damaged] 101c-1020>",
	  NULL },
	{ "", "start main E bytes 0007 EE start leaf E", "1000-1008> [damaged] 101c-1020>", NULL },
	{ "", "start main E bytes 000000f7 start leaf E", "1000-1008> [damaged] 101c-1020>", NULL },
	{ "", "start main E overflow start leaf E", "1000-1008> [overflow] 101c-1020>", NULL },
	{ DEEP, "start main EE commit 1 overflow start leaf E commit 1",
	  "1000-1008> [overflow] 101c-1020>", NULL },
	{ DEEP, "start main E commit 1 commit 5 start leaf E commit 1",
	  "1000-1008> [damaged] 101c-1020>", "recovery from too many commits" },
	{ "", "start leaf E to 9000 ENE to leaf E", "101c-1020> [unreadable 9000] 101c-1020>",
	  NULL },
	{ "", "start edge E to leaf E", "4f44-4f48 [unreadable 4f4c] 101c-1020>", NULL },
	{ "", "start leaf E to main NEE to leaf E", "101c-1020> [mismatch] 101c-1020>",
	  "checks of the image" },
	{ "", "start leaf E to broken EE to leaf E", "101c-1020> [mismatch] 101c-1020>",
	  "checks of the image" },
	{ NULL, NULL, NULL, NULL },
};

/* Wherever the input ends, the flow is the start of the whole one. */
static int test__cut_short(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct example whole = {
		"timestamps cid", "cid 1 start main ts 9 EE to vector E enter sys svc sys+8", "",
		NULL
	};
	struct bytes flow = { 0 }, longer = { 0 };
	struct cs_decoder *decoder;
	struct synth_unit unit;
	struct cs_input input;
	struct rig rig;

	TEST_ASSERT_VAL("no memory", !rig__init(&rig));
	decoder = encode(&rig, &whole, CS_ENGINE_NATIVE, &unit, &input);
	rig.failed |= !decoder || flow__decode(&longer, decoder, &input, 1) || !longer.size;

	while (!rig.failed && input.size--) {
		const struct flow_item *last;

		flow.size = 0;
		rig.failed = flow__decode(&flow, decoder, &input, 1);
		last = flow.size ? (struct flow_item *)(flow.data + flow.size) - 1 : NULL;
		if (last && last->type == CS_EVENT_GAP)
			flow.size -= sizeof(*last);
		longer.size = min(longer.size, flow.size);
		rig.failed |= !flow__equal(&flow, &longer);
	}
	cs_decoder__delete(decoder);
	synth_unit__exit(&unit);
	bytes__exit(&flow);
	bytes__exit(&longer);
	return rig__finish(&rig);
}

static bool sees(struct cs_decoder *decoder, enum cs_landmark landmark, struct cs_sighting expected)
{
	struct cs_sighting sighting;

	if (cs_decoder__look_ahead(decoder, landmark, &sighting) ||
	    sighting.found != expected.found)
		return false;
	return !expected.found ||
	       (sighting.beyond_gap == expected.beyond_gap &&
		(landmark != CS_LANDMARK_TIMESTAMP || sighting.timestamp == expected.timestamp));
}

static bool run_past_timestamp(struct cs_decoder *decoder)
{
	struct cs_event event;
	struct cs_step step;

	do {
		if (cs_decoder__run(decoder, &step, 1, &event) < 0)
			return false;
	} while (event.type != CS_EVENT_TIMESTAMP && event.type != CS_EVENT_END);
	return event.type == CS_EVENT_TIMESTAMP;
}

static int test__look_ahead(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const struct example trace = {
		"timestamps", "start main ts 1 EE to sys ts 2 svc sys+8 on sys+8 ts 3 E", "", NULL
	};
	/* After each timestamp: the next one, and the next system call. */
	static const struct cs_sighting ahead[][CS_NR_LANDMARKS] = {
		{ { true, false, 2 }, { true, false, 0 } },
		{ { true, true, 3 }, { true, false, 0 } },
		{ { false, false, 0 }, { false, false, 0 } },
	};
	struct rig rig;

	TEST_ASSERT_VAL("no memory", !rig__init(&rig));
	for (enum cs_engine engine = CS_ENGINE_NATIVE; engine <= CS_ENGINE_OPENCSD; engine++) {
		struct synth_unit unit;
		struct cs_input input;
		struct cs_decoder *decoder = encode(&rig, &trace, engine, &unit, &input);
		bool ok = decoder && !cs_decoder__start(decoder, &input);

		for (size_t i = 0; ok && i < ARRAY_SIZE(ahead); i++) {
			ok = run_past_timestamp(decoder);
			for (int landmark = 0; ok && landmark < CS_NR_LANDMARKS; landmark++)
				ok = sees(decoder, landmark, ahead[i][landmark]);
			if (!ok)
				pr_debug("engine %d is wrong after timestamp %zu\n", engine, i + 1);
		}
		rig.failed |= !ok;
		cs_decoder__delete(decoder);
		synth_unit__exit(&unit);
	}
	return rig__finish(&rig);
}

#define EXAMPLES(description, table) \
	{ .name = #table, .desc = (description), .run_case = test__examples, .priv = (table) }

static struct test_case packet_tests[] = {
	TEST_CASE("Every atom header", atoms),
	EXAMPLES("Addresses, the return stack and Q elements", addresses),
	EXAMPLES("Contexts and instruction sets", contexts),
	EXAMPLES("Exceptions", exceptions),
	EXAMPLES("Timestamps, cycles, transactions and instrumentation", values),
	EXAMPLES("Speculation", speculation),
	EXAMPLES("Damage and wrong code", damage),
	TEST_CASE("Trace cut short", cut_short),
	TEST_CASE("Looking ahead", look_ahead),
	{ .name = NULL },
};

struct test_suite suite__cs_etm_packets = {
	.desc = "CoreSight packets",
	.test_cases = packet_tests,
};
