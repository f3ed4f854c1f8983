// SPDX-License-Identifier: GPL-2.0
#include "pool.h"
#include <linux/kernel.h>
#include <linux/zalloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#define MAX_QUEUES 32

struct cs_pool {
	pthread_mutex_t lock;
	/* For the threads, and for the user. */
	pthread_cond_t work_came, work_done;
	struct list_head queues;
	unsigned int nr_queues, max_threads, nr_threads, nr_started;
	/* If the user is asleep: until this queue has done so many jobs, or can do no more. */
	const struct cs_queue *awaited;
	size_t awaited_jobs;
	bool closing;
	pthread_t threads[MAX_QUEUES];
};

static size_t backlog(const struct cs_queue *queue)
{
	return queue->busy || queue->finished ? 0 : queue->allowed - queue->done;
}

/* The queue that is furthest behind, or NULL. */
static struct cs_queue *choose(struct cs_pool *pool)
{
	struct cs_queue *queue, *best = NULL;

	list_for_each_entry(queue, &pool->queues, node) {
		if (backlog(queue) > (best ? backlog(best) : 0))
			best = queue;
	}
	return best;
}

/* With the lock held, which it lets go of meanwhile. */
static void do_job(struct cs_pool *pool, struct cs_queue *queue)
{
	bool has_more;

	queue->busy = true;
	pthread_mutex_unlock(&pool->lock);
	has_more = queue->work(queue, queue->done);
	pthread_mutex_lock(&pool->lock);
	queue->busy = false;
	queue->finished = !has_more;
	queue->done++;
	if (queue == pool->awaited && (queue->done >= pool->awaited_jobs || !backlog(queue)))
		pthread_cond_signal(&pool->work_done);
}

static void *serve(void *data)
{
	struct cs_pool *pool = data;

	/* Or perf could not enter a mount namespace to read a container's symbols. */
	unshare(CLONE_FS);

	pthread_mutex_lock(&pool->lock);
	pool->nr_started++;
	pthread_cond_signal(&pool->work_done);
	while (!pool->closing) {
		struct cs_queue *queue = choose(pool);

		if (!queue)
			pthread_cond_wait(&pool->work_came, &pool->lock);
		/* Stay while the user waits for it, and a while for the cache's sake. */
		for (int i = 0;
		     queue && backlog(queue) && (i < CS_QUEUE_STRIDE / 2 || queue == pool->awaited);
		     i++)
			do_job(pool, queue);
	}
	pthread_mutex_unlock(&pool->lock);
	return NULL;
}

struct cs_pool *cs_pool__new(unsigned int max_threads)
{
	struct cs_pool *pool = max_threads ? zalloc(sizeof(*pool)) : NULL;

	if (!pool)
		return NULL;

	pthread_mutex_init(&pool->lock, NULL);
	pthread_cond_init(&pool->work_came, NULL);
	pthread_cond_init(&pool->work_done, NULL);
	INIT_LIST_HEAD(&pool->queues);
	pool->max_threads = max_threads;
	return pool;
}

void cs_pool__delete(struct cs_pool *pool)
{
	if (!pool)
		return;

	pthread_mutex_lock(&pool->lock);
	pool->closing = true;
	pthread_cond_broadcast(&pool->work_came);
	pthread_mutex_unlock(&pool->lock);

	while (pool->nr_threads)
		pthread_join(pool->threads[--pool->nr_threads], NULL);
	pthread_cond_destroy(&pool->work_came);
	pthread_cond_destroy(&pool->work_done);
	pthread_mutex_destroy(&pool->lock);
	free(pool);
}

bool cs_pool__has_room(const struct cs_pool *pool)
{
	return pool && pool->nr_queues < MAX_QUEUES;
}

void cs_pool__add(struct cs_pool *pool, struct cs_queue *queue,
		  bool (*work)(struct cs_queue *, size_t))
{
	*queue = (struct cs_queue){ .work = work, .pool = pool };

	pthread_mutex_lock(&pool->lock);
	list_add_tail(&queue->node, &pool->queues);
	pool->nr_queues++;
	/* If there can be no thread, the user does the jobs. */
	if (pool->nr_threads < min(pool->nr_queues, pool->max_threads) &&
	    !pthread_create(&pool->threads[pool->nr_threads], NULL, serve, pool))
		pool->nr_threads++;
	while (pool->nr_started < pool->nr_threads)
		pthread_cond_wait(&pool->work_done, &pool->lock);
	pthread_mutex_unlock(&pool->lock);
}

/* With the lock held, while a thread is busy with @queue. */
static void sleep_until(const struct cs_queue *queue, size_t nr)
{
	struct cs_pool *pool = queue->pool;

	pool->awaited = queue;
	pool->awaited_jobs = nr;
	pthread_cond_wait(&pool->work_done, &pool->lock);
	pool->awaited = NULL;
}

void cs_queue__remove(struct cs_queue *queue)
{
	struct cs_pool *pool = queue->pool;

	pthread_mutex_lock(&pool->lock);
	queue->allowed = queue->done + queue->busy;
	while (queue->busy)
		sleep_until(queue, queue->allowed);
	list_del(&queue->node);
	pool->nr_queues--;
	pthread_mutex_unlock(&pool->lock);
}

void cs_queue__allow(struct cs_queue *queue, size_t nr)
{
	struct cs_pool *pool = queue->pool;

	pthread_mutex_lock(&pool->lock);
	queue->allowed = nr;
	pthread_mutex_unlock(&pool->lock);
	pthread_cond_signal(&pool->work_came);
}

size_t cs_queue__wait(struct cs_queue *queue, size_t nr)
{
	struct cs_pool *pool = queue->pool;
	size_t done;

	pthread_mutex_lock(&pool->lock);
	while (queue->done < nr && !queue->finished) {
		struct cs_queue *idle = queue->busy ? choose(pool) : queue;

		if (!idle) {
			sleep_until(queue, nr + CS_QUEUE_STRIDE);
			continue;
		}

		do_job(pool, idle);
		/* A thread may have found it busy, and gone to sleep. */
		if (backlog(idle))
			pthread_cond_signal(&pool->work_came);
	}
	done = queue->done;
	pthread_mutex_unlock(&pool->lock);
	return done;
}
