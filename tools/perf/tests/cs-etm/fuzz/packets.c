// SPDX-License-Identifier: GPL-2.0
#include "fuzz.h"
#include "util/cs-etm/decoder/decoder.h"
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <linux/unaligned.h>
#include <stdlib.h>
#include <string.h>

#define MAX_STEPS 64

/* Short blocks of every kind, in each instruction set. */
static size_t read_code(const struct cs_image *image __maybe_unused, u64 offset, u8 *buf,
			size_t size)
{
	static const u32 words[] = {
		0xd503201f, 0x54000061, 0x54ffff81, 0x94000009, 0x17fffffb, 0xd65f03c0,
		0xd63f0020, 0xd4000001, 0xd69f03e0, 0xd5033fdf, 0xd503207f, 0x0a000002,
		0xebfffff8, 0xe12fff1e, 0xfa000004, 0x4770d0f8,
	};

	for (size_t i = 0; i < size; i++)
		buf[i] = words[hash_32((offset + i) / 4, 4)] >> 8 * ((offset + i) % 4);
	return size;
}

static struct cs_config take_config(struct fuzz_input *input)
{
	struct cs_config config = { .protocol = fuzz_input__take(input, 1) % 4 };

	if (cs_config__is_v7(&config)) {
		config.etmcr = fuzz_input__take(input, 4);
		config.etmidr = fuzz_input__take(input, 4);
		/* Or it would go to OpenCSD. */
		config.etmccer = fuzz_input__take(input, 4) & ~BIT(24);
		return config;
	}

	config.configr = fuzz_input__take(input, 2);
	config.idr0 = fuzz_input__take(input, 4);
	config.idr2 = fuzz_input__take(input, 4);
	config.idr8 = fuzz_input__take(input, 1);
	config.quick = fuzz_input__take(input, 1) % 3;
	return config;
}

static u64 mix(u64 digest, u64 value)
{
	return (digest ^ value) * GOLDEN_RATIO_64 + 1;
}

static u64 mix_step(u64 digest, struct cs_step step, u64 *insns)
{
	unsigned int branches = 0;

	do {
		digest = mix(digest, step.ip + cs_step__taken(&step));
		branches += cs_step__taken(&step);
		*insns += step.block->insns;
	} while (cs_step__advance(&step));
	assert(step.insns == *insns && step.branches == branches);
	return digest;
}

/* A digest of the blocks, of the events that are not about time, and of the times beside those. */
static u64 decode(const struct cs_config *config, struct cs_code *code, struct cs_space *space,
		  struct fuzz_input trace, int room)
{
	struct cs_input input = { trace.data, trace.size, .trace_id = CS_TRACE_ID_RAW };
	struct cs_decoder *decoder = cs_decoder__new(config, CS_ENGINE_NATIVE, code);
	struct cs_step steps[MAX_STEPS];
	struct cs_sighting sighting;
	struct cs_event event = {};
	u64 digest = 0, insns = 0;

	decoder->space = space;
	decoder->quiet_ticks = config->shortcuts ? SZ_1M : 0;
	decoder->sample_period = 100;
	cs_decoder__start(decoder, &input);
	while (event.type != CS_EVENT_END) {
		int nr = cs_decoder__run(decoder, steps, room, &event);

		assert(nr >= 0 && nr <= room);
		for (int i = 0; i < nr; i++)
			digest = mix_step(digest, steps[i], &insns);
		if (event.type != CS_EVENT_EXCEPTION && event.type != CS_EVENT_END)
			continue;

		cs_decoder__look_ahead(decoder, CS_LANDMARK_TIMESTAMP, &sighting);
		digest = mix(mix(digest, event.addr), decoder->timestamp);
		digest = mix(digest, sighting.found ? sighting.timestamp : 0);
		cs_decoder__look_ahead(decoder, CS_LANDMARK_CALL, &sighting);
		digest = mix(digest, sighting.found);
	}
	cs_decoder__delete(decoder);
	return digest;
}

/* What ran does not depend on shortcuts, on remembered runs, or on the room for steps. */
void fuzz_packets(struct fuzz_input input)
{
	struct cs_config config = take_config(&input);
	struct cs_image image = { .read = read_code, .size = SZ_16K };
	struct cs_code *code = cs_code__new();
	struct cs_space space;
	u64 digest;

	cs_space__init(&space, NULL);
	if (!cs_code__add_image(code, &image) && !cs_space__map(&space, 0, &image) &&
	    !cs_space__map(&space, -image.size, &image)) {
		digest = decode(&config, code, &space, input, /*room=*/1);
		config.shortcuts = !config.quick;
		assert(decode(&config, code, &space, input, MAX_STEPS) == digest);
	}
	cs_space__clear(&space);
	cs_code__delete(code);
}
