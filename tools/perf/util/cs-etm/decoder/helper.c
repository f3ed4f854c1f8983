// SPDX-License-Identifier: GPL-2.0
#include "helper.h"
#include <linux/zalloc.h>
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

struct cs_helper {
	cs_helper_fn work;
	void *data;
	pthread_t thread;
	pthread_mutex_t lock;
	/* Only one side waits at a time. */
	pthread_cond_t changed;
	/* Counts of jobs. The user may be waiting for @wanted. */
	size_t allowed, done, wanted;
	bool started, finished, cancelled;
};

static void *run(void *data)
{
	struct cs_helper *helper = data;

	/* Or perf could not enter a mount namespace to read a container's symbols. */
	unshare(CLONE_FS);
	/* When it is woken, it should not take the CPU from the thread that it works for. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){});

	pthread_mutex_lock(&helper->lock);
	helper->started = true;
	pthread_cond_signal(&helper->changed);
	while (!helper->finished && !helper->cancelled) {
		bool has_more;

		if (helper->done == helper->allowed) {
			pthread_cond_wait(&helper->changed, &helper->lock);
			continue;
		}

		pthread_mutex_unlock(&helper->lock);
		has_more = helper->work(helper->data, helper->done);
		pthread_mutex_lock(&helper->lock);

		helper->finished = !has_more;
		if (++helper->done == helper->wanted || helper->finished)
			pthread_cond_signal(&helper->changed);
	}
	pthread_mutex_unlock(&helper->lock);
	return NULL;
}

struct cs_helper *cs_helper__new(cs_helper_fn work, void *data)
{
	struct cs_helper *helper = zalloc(sizeof(*helper));

	if (!helper)
		return NULL;

	helper->work = work;
	helper->data = data;
	pthread_mutex_init(&helper->lock, NULL);
	pthread_cond_init(&helper->changed, NULL);
	if (pthread_create(&helper->thread, NULL, run, helper)) {
		free(helper);
		return NULL;
	}

	pthread_mutex_lock(&helper->lock);
	while (!helper->started)
		pthread_cond_wait(&helper->changed, &helper->lock);
	pthread_mutex_unlock(&helper->lock);
	return helper;
}

void cs_helper__delete(struct cs_helper *helper)
{
	if (!helper)
		return;

	pthread_mutex_lock(&helper->lock);
	helper->cancelled = true;
	pthread_cond_signal(&helper->changed);
	pthread_mutex_unlock(&helper->lock);

	pthread_join(helper->thread, NULL);
	pthread_cond_destroy(&helper->changed);
	pthread_mutex_destroy(&helper->lock);
	free(helper);
}

void cs_helper__allow(struct cs_helper *helper, size_t nr)
{
	pthread_mutex_lock(&helper->lock);
	helper->allowed = nr;
	pthread_mutex_unlock(&helper->lock);
	pthread_cond_signal(&helper->changed);
}

size_t cs_helper__wait(struct cs_helper *helper, size_t needed, size_t wanted)
{
	size_t done;

	pthread_mutex_lock(&helper->lock);
	helper->wanted = helper->done < needed ? wanted : 0;
	while (helper->done < helper->wanted && !helper->finished)
		pthread_cond_wait(&helper->changed, &helper->lock);
	done = helper->done;
	pthread_mutex_unlock(&helper->lock);
	return done;
}
