// SPDX-License-Identifier: GPL-2.0
/*
 * For scripts/check-consumers, which builds it for arm64 in several ways. By far the most of its
 * instructions are in hot_steps(), and never_called() is not run.
 */
#include <stdio.h>
#include <stdlib.h>

static __attribute__((noinline)) int never_called(int limit)
{
	if (limit > 10)
		return 1;
	return 2;
}

static __attribute__((noinline)) unsigned int hot_steps(unsigned long n)
{
	unsigned int steps = 0;

	while (n != 1) {
		if (n % 2)
			n = 3 * n + 1;
		else
			n /= 2;
		steps++;
	}
	return steps;
}

static __attribute__((noinline)) int digits(unsigned int n)
{
	if (n < 10)
		return 1;
	return 1 + digits(n / 10);
}

int main(int argc, char **argv)
{
	long limit = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	unsigned int longest = 0;

	if (limit < 1)
		return never_called(argc);

	for (long n = 1; n <= limit; n++) {
		unsigned int steps = hot_steps(n);

		if (steps > longest && n % 2)
			longest = steps;
	}
	printf("%u steps, %d digits\n", longest, digits(longest));
	return 0;
}
