/* SPDX-License-Identifier: GPL-2.0 */
/* libFuzzer's targets, which "make fuzz" links with the rest of perf. */
#ifndef __CS_ETM_FUZZ_FUZZ_H
#define __CS_ETM_FUZZ_FUZZ_H

#include <assert.h>
#include <linux/types.h>
#include <stddef.h>

/* What is left of the fuzzer's bytes. */
struct fuzz_input {
	const u8 *data;
	size_t size;
};

/* A little-endian number of @size bytes. Past the end, they are zeros. */
static inline u64 fuzz_input__take(struct fuzz_input *input, unsigned int size)
{
	u64 value = 0;

	for (unsigned int i = 0; i < size && input->size; i++, input->size--)
		value |= (u64)*input->data++ << 8 * i;
	return value;
}

/* What libFuzzer calls. */
int LLVMFuzzerInitialize(int *argc, char ***argv);
int LLVMFuzzerTestOneInput(const u8 *data, size_t size);

/* Each asserts what the headers promise, besides what the sanitizers find. */
void fuzz_frames(struct fuzz_input input);
void fuzz_packets(struct fuzz_input input);
void fuzz_instructions(struct fuzz_input input);
void fuzz_metadata(struct fuzz_input input);
void fuzz_fragments(struct fuzz_input input);
void fuzz_snapshot(struct fuzz_input input);

#endif /* __CS_ETM_FUZZ_FUZZ_H */
