// SPDX-License-Identifier: GPL-2.0
#include "truth.h"
#include "qemu-internals.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define MAX_LINE   128
#define BATCH_SIZE 65536

/* stdio's lock is what orders the CPUs. */
static FILE *file;

bool truth__open(const char *path)
{
	/* By appending, we let the guest empty the log between recordings. */
	file = fopen(path, "we");
	if (file)
		file = freopen(path, "ae", file);
	return file;
}

/* A log with a hole in it would blame the decoder. */
static void check_file(void)
{
	if (ferror(file)) {
		perror("board: cannot write the truth log");
		_exit(EXIT_FAILURE);
	}
}

void truth__publish(struct truth *truth)
{
	if (!truth->lines.size)
		return;

	fwrite(truth->lines.data, 1, truth->lines.size, file);
	check_file();
	truth->lines.size = 0;
}

/* A line is built from its end, as numbers are. printf() would take most of the time. */
static inline char *prepend_number(char *text, uint64_t value, unsigned int base, char separator)
{
	*--text = separator;
	do {
		*--text = "0123456789abcdef"[value % base];
		value /= base;
	} while (value);
	return text;
}

static void log_event(struct truth *truth, unsigned int el, const char *kind, uint64_t from,
		      uint64_t to)
{
	char line[MAX_LINE], *end = line + sizeof(line), *text = end;

	text = prepend_number(text, qemu__counter(truth->cpu), 10, '\n');
	text = prepend_number(text, to, 16, ' ');
	text = prepend_number(text, from, 16, ' ');
	*--text = ' ';
	for (size_t i = strlen(kind); i; i--)
		*--text = kind[i - 1];
	text = prepend_number(text, el, 10, ' ');
	text = prepend_number(text, truth->tid, 10, ' ');
	text = prepend_number(text, truth->cpu, 10, ' ');

	bytes__append(&truth->lines, text, end - text);
	if (truth->lines.size >= BATCH_SIZE)
		truth__publish(truth);
}

void truth__on(struct truth *truth, unsigned int el, uint64_t addr)
{
	if (file)
		log_event(truth, el, "on", 0, addr);
}

void truth__branch(struct truth *truth, const struct branch *branch)
{
	static const char *const names[] = {
		[BRANCH_CONDITIONAL] = "jcc",	[BRANCH_DIRECT] = "jmp",
		[BRANCH_INDIRECT] = "ind",	[BRANCH_CALL] = "call",
		[BRANCH_INDIRECT_CALL] = "ind", [BRANCH_RETURN] = "ret",
		[BRANCH_ERET] = "eret",		[BRANCH_ISB] = "isb",
	};

	if (file && (branch->taken || branch->kind == BRANCH_ISB))
		log_event(truth, branch->from_el, names[branch->kind], branch->from, branch->to);
}

void truth__exception(struct truth *truth, const struct exception *exception)
{
	static const char *const names[] = {
		[ETM_EXCEPTION_CALL] = "svc",	       [ETM_EXCEPTION_TRAP] = "trap",
		[ETM_EXCEPTION_SERROR] = "serror",     [ETM_EXCEPTION_BREAKPOINT] = "idebug",
		[ETM_EXCEPTION_WATCHPOINT] = "ddebug", [ETM_EXCEPTION_ALIGNMENT] = "align",
		[ETM_EXCEPTION_INSN_ABORT] = "iabort", [ETM_EXCEPTION_DATA_ABORT] = "dabort",
		[ETM_EXCEPTION_IRQ] = "irq",	       [ETM_EXCEPTION_FIQ] = "fiq",
	};

	if (file)
		log_event(truth, exception->from_el, names[exception->type], exception->return_addr,
			  exception->vector);
}

void truth__off(struct truth *truth, unsigned int el)
{
	if (!file)
		return;

	log_event(truth, el, "off", 0, 0);
	truth__publish(truth);
	fflush(file);
	check_file();
}
