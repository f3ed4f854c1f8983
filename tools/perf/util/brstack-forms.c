// SPDX-License-Identifier: GPL-2.0
#include "brstack-forms.h"
#include "sample.h"
#include <endian.h>
#include <linux/hash.h>
#include <linux/kernel.h>
#include <linux/sizes.h>
#include <string.h>

#define ZERO	   "0x0"
#define MAX_DIGITS 16

void brstack__print_entry(script_brstack_fn print, struct perf_sample *sample,
			  struct thread *thread, struct branch_entry entry, FILE *fp)
{
	struct {
		struct branch_stack stack;
		struct branch_entry entry;
	} one = { .stack.nr = 1, .entry = entry };
	struct perf_sample part = *sample;

	part.branch_stack = &one.stack;
	part.no_hw_idx = false;
	print(&part, thread, sample->evsel, fp);
}

/* Keep @text up to the last digit of ZERO in @piece. Returns what follows, or NULL if it cannot. */
static const char *cut_piece(const char *text, char *piece, size_t room, u8 *size)
{
	const char *zero = text ? strstr(text, ZERO) : NULL;

	if (!zero || zero + strlen(ZERO) > text + room)
		return NULL;

	*size = zero + strlen(ZERO) - 1 - text;
	memcpy(piece, text, *size);
	return text + *size + 1;
}

static bool learn(struct brstack_form *form, script_brstack_fn print, struct perf_sample *sample,
		  struct thread *thread, struct branch_flags flags)
{
	char text[sizeof(*form) + 1] = "";
	FILE *fp = fmemopen(text, sizeof(text) - 1, "w");
	const char *rest;

	if (!fp)
		return false;

	brstack__print_entry(print, sample, thread, (struct branch_entry){ .flags = flags }, fp);
	fclose(fp);

	*form = (struct brstack_form){ .flags = flags.value };
	rest = cut_piece(text, form->before, sizeof(form->before), &form->before_size);
	rest = cut_piece(rest, form->between, sizeof(form->between), &form->between_size);
	if (rest && strlen(rest) <= sizeof(form->after)) {
		form->after_size = strlen(rest);
		memcpy(form->after, rest, form->after_size);
	}
	return form->after_size;
}

/* Writes MAX_DIGITS bytes, and returns the end of those that count. */
static __always_inline char *put_hex(char *out, u64 value)
{
	typedef u64 __attribute__((vector_size(MAX_DIGITS))) word_vector;
	typedef s8 __attribute__((vector_size(MAX_DIGITS))) byte_vector;
	unsigned int zeros = __builtin_clzll(value | 1) / 4;
	word_vector halves = { value << 4 * zeros >> 32, (u32)(value << 4 * zeros) };
	byte_vector digits;

	/* Spread each half to a digit a byte, the highest first. */
	halves = (halves >> 16 | halves << 32) & 0x0000ffff0000ffffULL;
	halves = (halves >> 8 | halves << 16) & 0x00ff00ff00ff00ffULL;
	halves = (halves >> 4 | halves << 8) & 0x0f0f0f0f0f0f0f0fULL;
	digits = (byte_vector)(word_vector){ htole64(halves[0]), htole64(halves[1]) };
	digits += '0' + ((digits > 9) & ('a' - '0' - 10));
	memcpy(out, &digits, sizeof(digits));
	return out + MAX_DIGITS - zeros;
}

/* Copies of a fixed size are quicker, so it needs room for the longest entry. */
static char *fill_in(const struct brstack_form *restrict form, struct branch_entry entry,
		     char *restrict out)
{
	memcpy(out, form->before, sizeof(form->before));
	out = put_hex(out + form->before_size, entry.from);
	memcpy(out, form->between, sizeof(form->between));
	out = put_hex(out + form->between_size, entry.to);
	memcpy(out, form->after, sizeof(form->after));
	return out + form->after_size;
}

void brstack_forms__print(struct brstack_forms *forms, script_brstack_fn print,
			  struct perf_sample *sample, struct thread *thread, FILE *fp)
{
	const struct branch_entry *entry = perf_sample__branch_entries(sample);
	const struct branch_entry *end = entry + sample->branch_stack->nr;
	char text[SZ_4K + sizeof(struct brstack_form) + MAX_DIGITS + MAX_DIGITS], *out = text;

	for (; entry < end; entry++) {
		struct brstack_form *form =
			&forms->forms[hash_64(entry->flags.value, BRSTACK_FORM_BITS)];
		bool is_known = likely(form->flags == entry->flags.value && form->after_size) ||
				learn(form, print, sample, thread, entry->flags);

		if (unlikely(!is_known || out - text > SZ_4K)) {
			fwrite_unlocked(text, 1, out - text, fp);
			out = text;
		}
		if (likely(is_known))
			out = fill_in(form, *entry, out);
		else
			brstack__print_entry(print, sample, thread, *entry, fp);
	}
	fwrite_unlocked(text, 1, out - text, fp);
}
