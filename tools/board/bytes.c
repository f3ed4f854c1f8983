// SPDX-License-Identifier: GPL-2.0
#include "bytes.h"
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void bytes__reserve(struct bytes *bytes, size_t size)
{
	void *data;

	if (bytes->data && bytes->room - bytes->size >= size)
		return;

	bytes->room = 2 * (bytes->size + size) + 64;
	data = realloc(bytes->data, bytes->room);
	if (!data) {
		perror("trace encoder");
		abort();
	}
	bytes->data = data;
}

void bytes__put_le(struct bytes *bytes, uint64_t value, unsigned int size)
{
	for (; size; size--, value >>= 8)
		bytes__put(bytes, value);
}

void bytes__append(struct bytes *bytes, const void *data, size_t size)
{
	if (!size)
		return;

	bytes__reserve(bytes, size);
	memcpy(bytes->data + bytes->size, data, size);
	bytes->size += size;
}

void bytes__align(struct bytes *bytes, size_t alignment)
{
	while (bytes->size % alignment)
		bytes__put(bytes, 0);
}

void bytes__exit(struct bytes *bytes)
{
	free(bytes->data);
	*bytes = (struct bytes){ 0 };
}
