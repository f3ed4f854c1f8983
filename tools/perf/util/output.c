// SPDX-License-Identifier: GPL-2.0
#include "output.h"
#include <fcntl.h>
#include <linux/sizes.h>

void output__enlarge_buffer(FILE *fp)
{
	/* Small enough to stay in the CPU's cache. It must outlast the flush at exit. */
	static char buffer[SZ_128K];

	setvbuf(fp, buffer, _IOFBF, sizeof(buffer));
	/* If it is a pipe, the reader can then take one buffer while we fill the next. */
	fcntl(fileno(fp), F_SETPIPE_SZ, SZ_1M);
}
