// SPDX-License-Identifier: GPL-2.0
/* The other suites trust the encoder, so this one holds it to bytes worked out from the format. */
#include "suites.h"
#include "synth/packet-script.h"
#include "synth/unit.h"
#include <linux/kernel.h>
#include <string.h>

#define ASYNC "000000000000000000000080"

static const struct {
	const char *unit, *packets, *hex;
} cases[] = {
	{ "", "E", "f7" },
	{ "", "NE", "da" },
	{ "", "ENN", "f9" },
	{ "", "NEEE", "dc" },
	{ "", "ENEN", "df" },
	{ "", "NEEEE", "f5" },
	{ "", "NNNNNN", "d5f6" },
	{ "", "EEEN", "e0" },
	{ "", "repeat 25 E", "d4f7" },
	{ "", "to 1fc to 1fe00 to 20000", "957f9580ff9a00000200" },
	{ "", "to ffff00000000", "9d00000000ffff0000" },
	{ "", "to 4 to 8 to c to 4 to 4 to c", "950195029503929092" },
	{ "", "to ff to 101 to 10001", "967f9680019b00000100" },
	{ "", "el1 cid 0x1234 enter 400", "8200020000b134120000" },
	{ "", "el2 vmid 1 cid 2 context", "81f20100000002000000" },
	{ "", "aarch32 context", "8120" },
	{ "", "irq 8 eret", "061d9502" },
	{ "etm4", "svc 8 eret", "0605950207" },
	{ "", "ts 1 ts 2 ts 0x80", "028180808080808080000202028001" },
	{ "", "to 4 sync to 4", "9501" ASYNC "0101009501" },
	{ "cycles=4", "sync cycles 7 cycles 19 cycles 132", ASYNC "01090104130c0f0e8001" },
	{ "cycles=4 cycles-commit", "cycles 4 4 cycles 4 5 cycles 4 0", "1c0c400e0000" },
	{ "speculation=8", "EE sync", "db" ASYNC "01050002" },
	{ "", "commit 200 cancel 1 mispredict 0 mispredict 3 mispredict 6", "2dc8012e01303a2f06" },
	{ "", "q 3 8 q 1 8 q 2 100000000", "a50203a001ac029d0000000001000000" },
	{ "", "source 8 source 8", "b402b0" },
	{ "", "tstart tcommit tfail", "0a0b063170" },
	{ "", "el1 instrument 0x102", "09010201000000000000" },
	{ "", "overflow discard marker", "0005000388" },
};

static bool wrote(const struct synth_unit *unit, size_t start, const char *expected)
{
	const struct bytes *out = &unit->etm.packets.out;
	char hex[128] = "";

	for (size_t i = start, used = 0; i < out->size; i++)
		used += scnprintf(hex + used, sizeof(hex) - used, "%02x", out->data[i]);
	if (!strcmp(hex, expected))
		return true;

	pr_debug("expected %s, found %s\n", expected, hex);
	return false;
}

static int test__packets(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	const struct assembler no_labels = { 0 };
	int result = TEST_OK;

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct synth_unit unit;
		struct words words;

		TEST_ASSERT_VAL("bad options", !synth_unit__init(&unit, 0, cases[i].unit));
		words__init(&words, cases[i].packets);
		packet_script__run(&unit.etm, &no_labels, &words);
		if (words__finish(&words) || !wrote(&unit, 0, cases[i].hex))
			result = TEST_FAIL;
		synth_unit__exit(&unit);
	}
	return result;
}

static bool call_and_return_write(const char *options, const char *expected)
{
	struct synth_unit unit;
	size_t start;
	bool same;

	if (synth_unit__init(&unit, 0, options))
		return false;

	etm__trace_on(&unit.etm, 0x10);
	start = unit.etm.packets.out.size;
	etm__branch(&unit.etm, ETM_TAKEN | ETM_LINK, 0x14, 0x40);
	etm__branch(&unit.etm, ETM_TAKEN | ETM_INDIRECT, 0x44, 0x14);
	etm__disable(&unit.etm);
	same = wrote(&unit, start, expected);
	synth_unit__exit(&unit);
	return same;
}

static int test__unit(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	TEST_ASSERT_VAL("plain", call_and_return_write("", "db9505"));
	TEST_ASSERT_VAL("return stack", call_and_return_write("return-stack", "db"));
	TEST_ASSERT_VAL("broadcast", call_and_return_write("broadcast", "f79510f79505"));
	TEST_ASSERT_VAL("speculation", call_and_return_write("speculation=4", "db95052d02"));
	TEST_ASSERT_VAL("periodic sync",
			call_and_return_write("sync=24", "db9505" ASYNC "010100820500000030"));
	return TEST_OK;
}

static struct test_case encoder_tests[] = {
	TEST_CASE("Shortest form of each packet", packets),
	TEST_CASE("Packets that a branch needs", unit),
	{ .name = NULL },
};

struct test_suite suite__cs_etm_encoder = {
	.desc = "CoreSight trace encoder",
	.test_cases = encoder_tests,
};
