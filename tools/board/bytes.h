/* SPDX-License-Identifier: GPL-2.0 */
/* An array of bytes that grows. All zeroes is an empty one. */
#ifndef __BOARD_BYTES_H
#define __BOARD_BYTES_H

#include <stddef.h>
#include <stdint.h>

struct bytes {
	uint8_t *data;
	size_t size;
	size_t room;
};

/* Make room for @size more bytes. A trace unit has nobody to report to, so failure aborts. */
void bytes__reserve(struct bytes *bytes, size_t size);

static inline void bytes__put(struct bytes *bytes, uint8_t byte)
{
	if (bytes->size == bytes->room)
		bytes__reserve(bytes, 1);
	bytes->data[bytes->size++] = byte;
}

/* Append the low @size bytes of @value, least significant first. */
void bytes__put_le(struct bytes *bytes, uint64_t value, unsigned int size);

void bytes__append(struct bytes *bytes, const void *data, size_t size);

/* Append zeroes up to a multiple of @alignment. */
void bytes__align(struct bytes *bytes, size_t alignment);

/* Free the array and leave it empty. */
void bytes__exit(struct bytes *bytes);

#endif /* __BOARD_BYTES_H */
