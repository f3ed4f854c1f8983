/* SPDX-License-Identifier: GPL-2.0 */
/* Arrays that grow at the end. All zeros is an empty one; free() its items. */
#ifndef __CS_ETM_ARRAY_H
#define __CS_ETM_ARRAY_H

#include <errno.h>
#include <stdbool.h>
#include <stdlib.h>

#define CS_ARRAY(type)       \
	struct {             \
		type *items; \
		size_t nr;   \
		size_t room; \
	}

/* Append a value. Gives 0 or -ENOMEM. */
#define cs_array__add(array, ...)                                              \
	({                                                                     \
		typeof(array) __array = (array);                               \
		void *__items = __array->items;                                \
		if (__array->nr == __array->room) {                            \
			__items = reallocarray(__items, 2 * __array->room + 4, \
					       sizeof(*__array->items));       \
			__array->room += __items ? __array->room + 4 : 0;      \
		}                                                              \
		if (__items) {                                                 \
			__array->items = __items;                              \
			__array->items[__array->nr] = (__VA_ARGS__);           \
			__array->nr += 1;                                      \
		}                                                              \
		__items ? 0 : -ENOMEM;                                         \
	})

#define cs_array__for_each(item, array)                                                           \
	for (__auto_type(item) = (array)->items; (item) && (item) < (array)->items + (array)->nr; \
	     (item)++)

#endif /* __CS_ETM_ARRAY_H */
