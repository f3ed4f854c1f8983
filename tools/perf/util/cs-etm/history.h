/* SPDX-License-Identifier: GPL-2.0 */
/* The last branches on a CPU, for --itrace=l. */
#ifndef __CS_ETM_HISTORY_H
#define __CS_ETM_HISTORY_H

#include "decoder/decoder.h"
#include "runner.h"
#include "util/branch.h"
#include "util/event.h"
#include <errno.h>
#include <linux/overflow.h>
#include <stdlib.h>
#include <string.h>

struct cs_history {
	/* How many to keep; with 0, none. */
	unsigned int size;
	unsigned int nr, newest;
	/* The trace does not tell of mispredictions, so this goes for every branch. */
	bool mispredicted;
	/* Twice @size entries, filled downwards, so that the last branches are always in a row. */
	struct branch_entry *entries;
	struct branch_stack *stack;
};

static inline int cs_history__init(struct cs_history *history, unsigned int size, bool mispredicted)
{
	*history = (struct cs_history){ .size = size, .mispredicted = mispredicted };
	history->entries = calloc(2 * (size_t)size + 1, sizeof(*history->entries));
	history->stack = malloc(struct_size(history->stack, entries, size + 1));
	return history->entries && history->stack ? 0 : -ENOMEM;
}

static inline void cs_history__exit(struct cs_history *history)
{
	free(history->entries);
	free(history->stack);
}

static inline void cs_history__clear(struct cs_history *history)
{
	history->nr = 0;
}

/* The type that BRBE would give the branch @insn. */
static inline u8 cs_history__type(const struct cs_insn *insn)
{
	static const u8 types[][2] = {
		[CS_INSN_JUMP] = { PERF_BR_UNCOND, PERF_BR_IND },
		[CS_INSN_CALL] = { PERF_BR_CALL, PERF_BR_IND_CALL },
		[CS_INSN_RETURN] = { PERF_BR_RET, PERF_BR_RET },
		[CS_INSN_ERET] = { PERF_BR_ERET, PERF_BR_ERET },
	};
	u8 type = types[insn->kind][insn->indirect];

	return type == PERF_BR_UNCOND && insn->conditional ? PERF_BR_COND : type;
}

/* All but the type and the cycles, for a branch with PERF_IP_FLAG_* @flags to @to in @runner. */
static inline struct branch_flags cs_history__flags(const struct cs_history *history,
						    const struct cs_runner *runner, u64 to,
						    u32 flags)
{
	return (struct branch_flags){
		.mispred = history->mispredicted,
		.predicted = !history->mispredicted,
		.in_tx = !!(flags & PERF_IP_FLAG_IN_TX),
		.abort = !!(flags & PERF_IP_FLAG_TX_ABORT),
		.priv = cs_runner__in_user_space(runner, to) ? PERF_BR_PRIV_USER :
							       PERF_BR_PRIV_KERNEL,
	};
}

static inline void cs_history__add(struct cs_history *history, u64 from, u64 to,
				   struct branch_flags flags)
{
	if (!history->size)
		return;

	if (!history->newest) {
		history->newest = history->size;
		memcpy(history->entries + history->size, history->entries,
		       history->nr * sizeof(*history->entries));
	}
	history->entries[--history->newest] = (struct branch_entry){ from, to, flags };
	history->nr += history->nr < history->size;
}

/* Add the taken branches of @nr steps. There must be a step after them. */
static inline void cs_history__add_steps(struct cs_history *history, const struct cs_step *steps,
					 unsigned int nr, const struct cs_runner *runner,
					 u32 ip_flags)
{
	struct cs_history local = *history;

	for (unsigned int i = 0; i < nr; i++) {
		__builtin_prefetch(steps[i].block);
		__builtin_prefetch(steps[i].block + 1);
		__builtin_prefetch((const char *)(steps[i].block + 1) + 64);
	}
	for (unsigned int i = 0; i < nr; i++) {
		struct cs_step step = steps[i];
		struct branch_flags flags = cs_history__flags(&local, runner, step.ip, ip_flags);
		bool more;

		do {
			bool taken = cs_step__taken(&step);
			u64 from = cs_step__last_ip(&step);

			if (taken)
				flags.type = cs_history__type(&step.block->last);
			more = cs_step__advance(&step);
			if (taken)
				cs_history__add(&local, from, more ? step.ip : steps[i + 1].ip,
						flags);
		} while (more);
	}
	*history = local;
}

/* Fill @stack, newest first, and return it. */
static inline struct branch_stack *cs_history__copy(const struct cs_history *history,
						    struct branch_stack *stack)
{
	stack->nr = history->nr;
	stack->hw_idx = -1ULL;
	memcpy(stack->entries, history->entries + history->newest,
	       history->nr * sizeof(*history->entries));
	return stack;
}

/* A stack of one branch, which is not added. It is in @history->stack. */
static inline struct branch_stack *cs_history__single(struct cs_history *history, u64 from, u64 to,
						      struct branch_flags flags)
{
	history->stack->nr = 1;
	history->stack->hw_idx = -1ULL;
	history->stack->entries[0] = (struct branch_entry){ from, to, flags };
	return history->stack;
}

#endif /* __CS_ETM_HISTORY_H */
