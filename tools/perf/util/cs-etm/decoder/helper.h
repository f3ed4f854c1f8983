/* SPDX-License-Identifier: GPL-2.0 */
/* A thread that does jobs number 0, 1, 2... for one user, as far as that allows. */
#ifndef __CS_ETM_DECODER_HELPER_H
#define __CS_ETM_DECODER_HELPER_H

#include <stdbool.h>
#include <stddef.h>

struct cs_helper;

/* Returns false if there are no jobs after this one. */
typedef bool (*cs_helper_fn)(void *data, size_t number);

/* No job is allowed yet. NULL if there can be no thread. */
struct cs_helper *cs_helper__new(cs_helper_fn work, void *data);

/* Waits for the job in hand, and drops the rest. @helper may be NULL. */
void cs_helper__delete(struct cs_helper *helper);

/* The first @nr jobs may be done. */
void cs_helper__allow(struct cs_helper *helper, size_t nr);

/*
 * Unless @needed jobs are done, wait until @wanted are, which must be allowed, or until the last is.
 * Returns how many are done.
 */
size_t cs_helper__wait(struct cs_helper *helper, size_t needed, size_t wanted);

#endif /* __CS_ETM_DECODER_HELPER_H */
