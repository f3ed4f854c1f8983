// SPDX-License-Identifier: GPL-2.0
#include "feeder.h"
#include <pthread.h>
#include <sched.h>
#include <stdlib.h>

#define RING_SIZE 64
/* To wake a thread costs as much as a batch does, so each side waits for this many. */
#define STRIDE (RING_SIZE / 4)

struct cs_feeder {
	struct cs_parser *parser;
	pthread_t thread;
	pthread_mutex_t lock;
	pthread_cond_t changed;
	/* Counts of batches. The last one taken is still in use. */
	size_t made, taken;
	/* If the user is waiting: for how many to have been made. */
	size_t wanted;
	bool finished, cancelled;
	struct cs_batch ring[RING_SIZE];
};

static size_t room(const struct cs_feeder *feeder)
{
	return RING_SIZE - 1 - (feeder->made - feeder->taken);
}

/* Returns false if there is no more to parse. */
static bool next_input(struct cs_parser *parser)
{
	struct cs_config config = parser->config;

	if (!parser->input.next)
		return false;

	cs_parser__init(parser, &config, parser->input.next);
	return true;
}

static void *feed(void *data)
{
	struct cs_feeder *feeder = data;

	/* Or perf could not enter a mount namespace to read a container's symbols. */
	unshare(CLONE_FS);
	/* When it is woken, it should not take the CPU from the thread that it works for. */
	pthread_setschedparam(pthread_self(), SCHED_BATCH, &(struct sched_param){});

	pthread_mutex_lock(&feeder->lock);
	while (!feeder->finished && !feeder->cancelled) {
		struct cs_batch *batch = &feeder->ring[feeder->made % RING_SIZE];
		bool finished;

		if (!room(feeder)) {
			pthread_cond_wait(&feeder->changed, &feeder->lock);
			continue;
		}

		pthread_mutex_unlock(&feeder->lock);
		cs_batch__parse(batch, feeder->parser);
		finished = cs_batch__is_last(batch) && !next_input(feeder->parser);
		pthread_mutex_lock(&feeder->lock);

		feeder->finished = finished;
		if (++feeder->made == feeder->wanted || feeder->finished)
			pthread_cond_signal(&feeder->changed);
	}
	pthread_mutex_unlock(&feeder->lock);
	return NULL;
}

/* With the lock held. */
static void wait_for(struct cs_feeder *feeder, size_t made)
{
	feeder->wanted = made;
	while (feeder->made < made && !feeder->finished) {
		pthread_cond_signal(&feeder->changed);
		pthread_cond_wait(&feeder->changed, &feeder->lock);
	}
}

struct cs_feeder *cs_feeder__new(struct cs_parser *parser)
{
	struct cs_feeder *feeder = malloc(sizeof(*feeder));

	if (!feeder)
		return NULL;

	feeder->parser = parser;
	feeder->made = feeder->taken = feeder->wanted = 0;
	feeder->finished = feeder->cancelled = false;
	pthread_mutex_init(&feeder->lock, NULL);
	pthread_cond_init(&feeder->changed, NULL);
	if (pthread_create(&feeder->thread, NULL, feed, feeder)) {
		free(feeder);
		return NULL;
	}

	/* By then it has unshared. */
	cs_feeder__peek(feeder, 0);
	return feeder;
}

void cs_feeder__delete(struct cs_feeder *feeder)
{
	pthread_mutex_lock(&feeder->lock);
	feeder->cancelled = true;
	pthread_cond_signal(&feeder->changed);
	pthread_mutex_unlock(&feeder->lock);

	pthread_join(feeder->thread, NULL);
	pthread_cond_destroy(&feeder->changed);
	pthread_mutex_destroy(&feeder->lock);
	free(feeder);
}

struct cs_batch *cs_feeder__take(struct cs_feeder *feeder)
{
	struct cs_batch *batch;

	pthread_mutex_lock(&feeder->lock);
	if (feeder->made == feeder->taken)
		wait_for(feeder, feeder->taken + STRIDE);
	batch = &feeder->ring[feeder->taken++ % RING_SIZE];
	if (room(feeder) == STRIDE)
		pthread_cond_signal(&feeder->changed);
	pthread_mutex_unlock(&feeder->lock);
	return batch;
}

const struct cs_batch *cs_feeder__peek(struct cs_feeder *feeder, size_t n)
{
	if (n >= RING_SIZE - 1)
		return NULL;

	pthread_mutex_lock(&feeder->lock);
	wait_for(feeder, feeder->taken + n + 1);
	pthread_mutex_unlock(&feeder->lock);
	return &feeder->ring[(feeder->taken + n) % RING_SIZE];
}
