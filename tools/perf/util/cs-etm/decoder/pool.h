/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Threads that work for one user, which is the only thread to call these functions. Rather than
 * wait for them, it lends a hand, so there need be no more threads than CPUs.
 */
#ifndef __CS_ETM_DECODER_POOL_H
#define __CS_ETM_DECODER_POOL_H

#include <linux/list.h>
#include <stdbool.h>
#include <stddef.h>

/* A queue's jobs go round a ring of this many buffers. */
#define CS_QUEUE_SIZE 64
/* To wake a thread costs as much as a job does, so each side lets this many add up. */
#define CS_QUEUE_STRIDE (CS_QUEUE_SIZE / 4)

struct cs_pool;

/* Jobs number 0, 1, 2..., which are done in that order and one at a time, on any thread. */
struct cs_queue {
	/* Returns false if there are no jobs after this one. */
	bool (*work)(struct cs_queue *queue, size_t number);
	/* The rest is the pool's. */
	struct cs_pool *pool;
	struct list_head node;
	size_t allowed, done;
	bool busy, finished;
};

/* Threads are started as queues need them. NULL if @max_threads is 0, or if out of memory. */
struct cs_pool *cs_pool__new(unsigned int max_threads);
/* It must have no queues. @pool may be NULL. */
void cs_pool__delete(struct cs_pool *pool);

/* Will it take another queue? Their buffers limit their number. @pool may be NULL. */
bool cs_pool__has_room(const struct cs_pool *pool);

/* With no job allowed yet. */
void cs_pool__add(struct cs_pool *pool, struct cs_queue *queue,
		  bool (*work)(struct cs_queue *, size_t));

/* Waits for the job in hand, and drops the rest. */
void cs_queue__remove(struct cs_queue *queue);

/* The first @nr jobs may be done. */
void cs_queue__allow(struct cs_queue *queue, size_t nr);

/* Until @nr jobs, which are allowed, or the last are done. Returns how many are. */
size_t cs_queue__wait(struct cs_queue *queue, size_t nr);

#endif /* __CS_ETM_DECODER_POOL_H */
