// SPDX-License-Identifier: GPL-2.0
/*
 * For scripts/check-consumers, which builds it for arm64.
 *
 * Four functions whose names are in the opposite order to their addresses, each with copies of
 * three more whose names come between those. Two processes run them.
 */
#include <sys/wait.h>
#include <unistd.h>

#define INLINED(name)                                                \
	static inline __attribute__((always_inline)) void name(void) \
	{                                                            \
		total++;                                             \
	}

#define CALLED(name)           \
	static void name(void) \
	{                      \
		step_d();      \
		step_b();      \
		step_f();      \
	}

static int total;

INLINED(step_b)
INLINED(step_d)
INLINED(step_f)

CALLED(step_g)
CALLED(step_e)
CALLED(step_c)
CALLED(step_a)

int main(void)
{
	pid_t child = fork();

	for (int i = 0; i < 3; i++) {
		step_c();
		step_g();
		step_a();
		step_e();
	}
	return child < 0 || (child && wait(NULL) < 0);
}
