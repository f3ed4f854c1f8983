// SPDX-License-Identifier: GPL-2.0
#include "packet-script.h"
#include <linux/kernel.h>
#include <string.h>

static const struct {
	const char *name;
	void (*write)(struct etm_packets *p);
} bare_packets[] = {
	{ "sync", etm_packets__sync },
	{ "overflow", etm_packets__overflow },
	{ "discard", etm_packets__discard },
	{ "eret", etm_packets__exception_return },
	{ "marker", etm_packets__timestamp_marker },
	{ "tstart", etm_packets__transaction_start },
	{ "tcommit", etm_packets__transaction_commit },
	{ "tfail", etm_packets__transaction_fail },
};

static const char *const exceptions[] = {
	[ETM_EXCEPTION_CALL] = "svc",
	[ETM_EXCEPTION_TRAP] = "trap",
	[ETM_EXCEPTION_SERROR] = "serror",
	[ETM_EXCEPTION_BREAKPOINT] = "breakpoint",
	[ETM_EXCEPTION_WATCHPOINT] = "watchpoint",
	[ETM_EXCEPTION_ALIGNMENT] = "alignment",
	[ETM_EXCEPTION_INSN_ABORT] = "insn-abort",
	[ETM_EXCEPTION_DATA_ABORT] = "data-abort",
	[ETM_EXCEPTION_IRQ] = "irq",
	[ETM_EXCEPTION_FIQ] = "fiq",
};

struct script {
	struct etm_packets *packets;
	struct etm_context *context;
	const struct assembler *as;
	struct words *words;
};

static u64 take_address(struct script *s)
{
	return assembler__address(s->as, s->words, words__take(s->words));
}

/* Each of these returns whether it knows @word. */
static bool set_context(struct script *s, const char *word)
{
	struct etm_context *context = s->context;

	if (strlen(word) == 3 && !strncmp(word, "el", 2) && strchr("0123", word[2])) {
		context->el = word[2] - '0';
	} else if (!strcmp(word, "aarch32") || !strcmp(word, "aarch64")) {
		context->aarch32 = !strcmp(word, "aarch32");
	} else if (!strcmp(word, "cid")) {
		context->context_id = words__number(s->words);
		context->has_context_id = true;
	} else if (!strcmp(word, "vmid")) {
		context->vmid = words__number(s->words);
		context->has_vmid = true;
	} else if (!strcmp(word, "no-ids")) {
		context->has_context_id = context->has_vmid = false;
	} else {
		return false;
	}
	return true;
}

static bool write_listed(struct script *s, const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(bare_packets); i++) {
		if (!strcmp(word, bare_packets[i].name)) {
			bare_packets[i].write(s->packets);
			return true;
		}
	}
	for (size_t i = 0; i < ARRAY_SIZE(exceptions); i++) {
		if (exceptions[i] && !strcmp(word, exceptions[i])) {
			etm_packets__exception(s->packets, i, take_address(s));
			return true;
		}
	}
	return false;
}

static bool write_flow(struct script *s, const char *word)
{
	struct etm_packets *p = s->packets;

	if (!word[strspn(word, "EN")]) {
		for (; *word; word++)
			etm_packets__atom(p, *word == 'E');
	} else if (!strcmp(word, "start") || !strcmp(word, "on")) {
		if (!strcmp(word, "start"))
			etm_packets__sync(p);
		etm_packets__trace_on(p);
		etm_packets__address_context(p, take_address(s), s->context);
	} else if (!strcmp(word, "enter")) {
		etm_packets__address_context(p, take_address(s), s->context);
	} else if (!strcmp(word, "context")) {
		etm_packets__context(p, s->context);
	} else if (!strcmp(word, "to")) {
		etm_packets__address(p, take_address(s));
	} else if (!strcmp(word, "source")) {
		etm_packets__source_address(p, take_address(s));
	} else if (!strcmp(word, "q")) {
		u32 count = words__number(s->words);

		etm_packets__q(p, count, take_address(s));
	} else if (!strcmp(word, "commit")) {
		etm_packets__commit(p, words__number(s->words));
	} else if (!strcmp(word, "cancel")) {
		etm_packets__cancel(p, words__number(s->words), false);
	} else if (!strcmp(word, "mispredict")) {
		etm_packets__cancel(p, words__number(s->words), true);
	} else {
		return false;
	}
	return true;
}

static void write_hex(struct script *s, const char *hex)
{
	if (strlen(hex) % 2) {
		words__fail(s->words, "\"%s\" has half a byte", hex);
		return;
	}
	for (; *hex; hex += 2) {
		char pair[] = { hex[0], hex[1], '\0' };

		etm_packets__byte(s->packets, words__parse(s->words, pair, 16));
	}
}

static bool write_value(struct script *s, const char *word)
{
	struct etm_packets *p = s->packets;

	if (!strcmp(word, "ts")) {
		etm_packets__timestamp(p, words__number(s->words));
	} else if (!strcmp(word, "cycles")) {
		u32 cycles = words__number(s->words);

		etm_packets__cycles(p, cycles, p->cycles_commit ? words__number(s->words) : 0);
	} else if (!strcmp(word, "instrument")) {
		etm_packets__instrumentation(p, s->context->el, words__number(s->words));
	} else if (!strcmp(word, "bytes")) {
		write_hex(s, words__take(s->words));
	} else {
		return false;
	}
	return true;
}

void packet_script__run(struct etm *etm, const struct assembler *as, struct words *words)
{
	struct script s = { &etm->packets, &etm->context, as, words };
	u64 rounds = 1;
	int loop = 0;

	while (words__left(words)) {
		const char *word = words__take(words);

		if (!loop && !strcmp(word, "repeat")) {
			rounds = words__number(words);
			loop = words->next;
		} else if (!set_context(&s, word) && !write_listed(&s, word) &&
			   !write_flow(&s, word) && !write_value(&s, word)) {
			words__fail(words, "no packet \"%s\"", word);
		}

		if (!words__left(words) && rounds > 1) {
			rounds--;
			words->next = loop;
		}
	}
	etm_packets__flush(&etm->packets);
}
