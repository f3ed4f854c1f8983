// SPDX-License-Identifier: GPL-2.0
#include "util/cs-etm/decoder/frames.h"
#include "../board/formatter.h"
#include "suites.h"
#include "synth/random.h"
#include <linux/kernel.h>
#include <string.h>

#define ID(id) ((id) << 1 | 1)

/* clang-format off */
static const u8 sample[] = {
	/* Two bytes of nobody's; ID 0x10 at once; an odd byte in an even place; ID 0x12 late. */
	0xaa, 0xbb, ID(0x10), 1, 2, 4, ID(0x12), 5, 6, 7, 8, 9, 10, 11, ID(0x10), 0x0c,
	/* The ID that ended the last frame; data that is odd in the last place. */
	12, 13, ID(0), 0, 0, 0, 0, 0, 0, 0, 0, 0, ID(0x14), 14, 16, 0x80,
	/* No ID at all. */
	18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 0,
};
/* clang-format on */

static const u8 of_0x10[] = { 1, 3, 4, 5, 12, 13 };
static const u8 of_0x12[] = { 6, 7, 8, 9, 10, 11 };
static const u8 of_0x14[] = { 14, 17, 18, 19, 20, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32 };

/* Does @input hold just the @expected bytes, when read with this much @room? */
static bool holds(struct cs_input input, size_t room, const u8 *expected, size_t size)
{
	u8 buf[256];

	for (;;) {
		size_t count = cs_input__read(&input, buf, room);

		if (!count)
			return !size;
		if (count > room || count > size || memcmp(buf, expected, count) != 0)
			return false;
		expected += count;
		size -= count;
	}
}

static bool sample_holds(size_t size, u8 id, const u8 *expected, size_t expected_size)
{
	struct cs_input input = { .data = sample, .size = size, .trace_id = id };

	return holds(input, CS_FRAME_SIZE, expected, expected_size) &&
	       holds(input, 256, expected, expected_size);
}

static int test__id_changes(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	struct cs_input last_frame = {
		.data = sample + 32,
		.size = CS_FRAME_SIZE,
		.trace_id = 0x14,
		.current_id = 0x14,
	};

	TEST_ASSERT_VAL("ID 0x10", sample_holds(sizeof(sample), 0x10, of_0x10, sizeof(of_0x10)));
	TEST_ASSERT_VAL("ID 0x12", sample_holds(sizeof(sample), 0x12, of_0x12, sizeof(of_0x12)));
	TEST_ASSERT_VAL("ID 0x14", sample_holds(sizeof(sample), 0x14, of_0x14, sizeof(of_0x14)));
	TEST_ASSERT_VAL("absent ID", sample_holds(sizeof(sample), 0x16, sample, 0));
	TEST_ASSERT_VAL("part of a frame", sample_holds(sizeof(sample) - 1, 0x14, of_0x14, 2));
	TEST_ASSERT_VAL("ID from an earlier frame", holds(last_frame, 64, of_0x14 + 2, 15));
	TEST_ASSERT_VAL("raw", sample_holds(37, CS_TRACE_ID_RAW, sample, 37));
	return TEST_OK;
}

static int test__barriers(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	u8 data[sizeof(sample) + CS_FRAME_SIZE] = { 0 };
	struct cs_frame_survey survey;

	TEST_ASSERT_VAL("no barrier",
			cs_frames__survey(sample, sizeof(sample), &survey) == sizeof(sample));
	TEST_ASSERT_VAL("ID 0x10", survey.ids[0x10].start == 0 && survey.ids[0x10].end == 32);
	TEST_ASSERT_VAL("ID 0x12", survey.ids[0x12].start == 0 && survey.ids[0x12].end == 16);
	TEST_ASSERT_VAL("ID 0x14", survey.ids[0x14].start == 16 && survey.ids[0x14].end == 48);
	TEST_ASSERT_VAL("absent ID", !survey.ids[0x16].end);

	memcpy(data, sample, CS_FRAME_SIZE);
	formatter__make_barrier(data + CS_FRAME_SIZE);
	memcpy(data + 2 * CS_FRAME_SIZE, sample + CS_FRAME_SIZE, 2 * CS_FRAME_SIZE);
	TEST_ASSERT_VAL("barrier", cs_frames__is_barrier(data + CS_FRAME_SIZE));
	TEST_ASSERT_VAL("its offset", cs_frames__survey(data, sizeof(data), &survey) == 16);
	TEST_ASSERT_VAL("IDs around it", survey.ids[0x12].end == 16 && !survey.ids[0x14].end);

	data[2 * CS_FRAME_SIZE - 1] = 0xff;
	TEST_ASSERT_VAL("three sync words", !cs_frames__is_barrier(data + CS_FRAME_SIZE));
	return TEST_OK;
}

static int test__interleaving(struct test_suite *test __maybe_unused, int subtest __maybe_unused)
{
	static const u8 ids[] = { 0x01, 0x10, 0x11, 0x6f };
	struct bytes sources[ARRAY_SIZE(ids)] = { 0 }, burst = { 0 };
	struct formatter formatter = { 0 };
	int result = TEST_OK;
	u64 seed = 0;

	for (int i = 0; i < 5000; i++) {
		u32 source = random_below(&seed, ARRAY_SIZE(ids));

		for (u32 n = random_below(&seed, random_one_in(&seed, 20) ? 400 : 6); n; n--)
			bytes__put(&burst, random_below(&seed, 256));
		bytes__append(&sources[source], burst.data, burst.size);
		formatter__take(&formatter, ids[source], &burst);
		if (random_one_in(&seed, 30))
			formatter__flush(&formatter);
	}
	formatter__flush(&formatter);

	for (size_t i = 0; i < ARRAY_SIZE(ids); i++) {
		struct cs_input input = {
			.data = formatter.out.data,
			.size = formatter.out.size,
			.trace_id = ids[i],
		};

		if (!holds(input, CS_FRAME_SIZE + 75 * i, sources[i].data, sources[i].size)) {
			pr_debug("ID %#x differs\n", ids[i]);
			result = TEST_FAIL;
		}
		bytes__exit(&sources[i]);
	}
	bytes__exit(&burst);
	bytes__exit(&formatter.out);
	return result;
}

static struct test_case frame_tests[] = {
	TEST_CASE("Changes of ID", id_changes),
	TEST_CASE("Surveys and barriers", barriers),
	TEST_CASE("Random bursts from four sources", interleaving),
	{ .name = NULL },
};

struct test_suite suite__cs_etm_frames = {
	.desc = "CoreSight formatter frames",
	.test_cases = frame_tests,
};
