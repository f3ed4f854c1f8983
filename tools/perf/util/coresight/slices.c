// SPDX-License-Identifier: GPL-2.0
/*
 * The backend keeps each thread's stack right through signals, longjmp() and gaps. Before code
 * runs, the open slices are made to agree with the depth of that stack, and with the code's
 * function.
 */
#include "slices.h"
#include "input.h"
#include "util/callchain.h"
#include "util/cs-etm/observer.h"
#include "util/cs-etm/stream.h"
#include "util/debug.h"
#include "util/thread-stack.h"
#include "util/thread.h"
#include <linux/zalloc.h>

struct slicer {
	struct cs_observer observer;
	struct slice_writer *writer;
	struct labels labels;

	CS_ARRAY(struct track *) tracks;
	/* Of all threads, for a trace with no clock. */
	u64 insns;
	/* Where the instructions go that no writer counts. */
	u64 uncounted;
	bool has_shown_code;
};

static void *or_fail(struct slicer *slicer, void *pointer)
{
	if (!pointer)
		slicer->observer.error = -ENOMEM;
	return pointer;
}

static struct track *new_track(struct slicer *slicer, const struct cs_runner *runner)
{
	struct track *track = zalloc(sizeof(*track));

	if (!track || cs_array__add(&slicer->tracks, track)) {
		free(track);
		return NULL;
	}
	*track = (struct track){ .id = slicer->tracks.nr,
				 .vm = runner->vm,
				 .pid = runner->pid,
				 .tid = runner->tid,
				 .cpu = runner->vm ? runner->vcpu : runner->cpu };
	return track;
}

static void end_slice(struct slicer *slicer, struct track *track)
{
	const struct slice *slice = &track->slices.items[--track->slices.nr];

	if (!slice->label->is_hidden && slicer->writer->end)
		slicer->writer->end(slicer->writer, track, track->time);
}

static void end_all(struct slicer *slicer, struct track *track)
{
	while (track->slices.nr)
		end_slice(slicer, track);
}

static noinline struct track *renew_track(struct slicer *slicer, const struct cs_runner *runner)
{
	const char *comm = thread__comm_str(runner->thread) ?: "";
	struct track *track = runner->task->note;

	/* Its ID has gone to a thread of another process. */
	if (track && track->pid != runner->pid) {
		end_all(slicer, track);
		track = NULL;
	}
	track = runner->task->note = track ?: new_track(slicer, runner);
	if (!track)
		return NULL;

	track->epoch = runner->leader->epoch;
	if (track->comm && !strcmp(track->comm, comm))
		return track;

	free(track->comm);
	track->comm = strdup(comm);
	if (!track->comm)
		return NULL;
	slicer->writer->name(slicer->writer, track);
	return track;
}

/* NULL after any failure. */
static struct track *track_of(struct slicer *slicer, const struct cs_runner *runner)
{
	struct track *track = runner->task->note;

	if (unlikely(!track || track->epoch != runner->leader->epoch))
		track = or_fail(slicer, renew_track(slicer, runner));
	return slicer->observer.error ? NULL : track;
}

/*
 * The flow has run @more instructions than it has counted. If that is past a step's timestamp, the
 * time falls short, until the next call.
 */
static void set_time(const struct slicer *slicer, struct track *track, const struct cs_flow *flow,
		     u64 more)
{
	u64 time = flow->conversion ? cs_clock__time_at(&flow->clock, flow->insns + more) :
				      slicer->insns + more;

	track->time = max(track->time, time);
}

static struct slice *last_slice(const struct track *track)
{
	return track->slices.nr ? &track->slices.items[track->slices.nr - 1] : NULL;
}

static void begin_slice(struct slicer *slicer, struct track *track, struct label *label, u32 depth,
			bool is_marker)
{
	struct slice_writer *writer = slicer->writer;
	struct slice slice = { label, &slicer->uncounted, depth, is_marker, /*is_over=*/false };

	if (!label || cs_array__add(&track->slices, slice)) {
		slicer->observer.error = -ENOMEM;
		return;
	}
	if (label->is_hidden)
		return;

	slicer->has_shown_code |= !is_marker;
	writer->begin(writer, track, last_slice(track), track->time);
	if (unlikely(writer->error || ferror_unlocked(writer->fp)))
		slicer->observer.error = writer->error ?: -EIO;
}

/* Begin slices for the frames from @first up to @depth, whose calls have not been shown to us. */
static noinline void begin_callers(struct slicer *slicer, struct track *track,
				   const struct cs_runner *runner, u32 first, u32 depth)
{
	/* Each frame may come with the marker of a context, and so may the address before them. */
	size_t size = 2 * (size_t)(depth - first + 1), nr = 0;
	struct ip_callchain *chain = or_fail(slicer, calloc(1 + size, sizeof(u64)));

	if (!chain)
		return;

	cs_calls__chain(runner, /*ip=*/0, chain, size);
	for (size_t i = 2; i < chain->nr && nr < depth - first; i++) {
		if (chain->ips[i] < PERF_CONTEXT_MAX)
			chain->ips[nr++] = chain->ips[i];
	}
	while (nr--)
		begin_slice(slicer, track,
			    labels__for_code(&slicer->labels, runner, chain->ips[nr]),
			    depth - 1 - nr, /*is_marker=*/false);
	free(chain);
}

/* Make @label the innermost slice, at @depth. */
static void settle(struct slicer *slicer, struct track *track, const struct cs_runner *runner,
		   struct label *label, u32 depth)
{
	const struct slice *last;
	u32 next_depth = 0;

	while ((last = last_slice(track)) && (last->depth > depth || last->is_over))
		end_slice(slicer, track);

	if (last && !last->is_marker && last->depth == depth) {
		if (last->label->function == label->function)
			return;
		end_slice(slicer, track);
		next_depth = depth;
	} else if (last) {
		/* A marker has the depth of its handler. */
		next_depth = last->depth + !last->is_marker;
	}

	if (unlikely(next_depth < depth))
		begin_callers(slicer, track, runner, next_depth, depth);
	begin_slice(slicer, track, label, depth, /*is_marker=*/false);
}

static u32 depth_of(const struct cs_runner *runner)
{
	return thread_stack__depth(runner->thread, runner->cpu);
}

/* Make @label's function the innermost slice, after @insns instructions, in step @index of some. */
static noinline const struct slice *enter(struct slicer *slicer, struct track *track,
					  const struct cs_flow *flow, struct label *label,
					  unsigned int index, u64 insns)
{
	if (flow->conversion)
		track->time = max(track->time, cs_flow__time_ahead(flow, index, insns));
	else
		set_time(slicer, track, flow, insns);
	settle(slicer, track, &flow->runner, label, depth_of(&flow->runner));
	return slicer->observer.error ? NULL : last_slice(track);
}

static void ran(struct cs_observer *observer, struct cs_flow *flow, const struct cs_step *steps,
		unsigned int nr)
{
	struct slicer *slicer = container_of(observer, struct slicer, observer);
	struct track *track = track_of(slicer, &flow->runner);
	const struct slice *slice = track ? last_slice(track) : NULL;
	u64 insns = 0;

	if (!track)
		return;
	if (slice &&
	    (slice->is_marker || slice->is_over || slice->depth != depth_of(&flow->runner)))
		slice = NULL;

	for (unsigned int i = 0; i < nr; i++) {
		struct cs_step step = steps[i];

		do {
			struct cs_block *block = (struct cs_block *)step.block;
			struct label *label = block->note;

			if (unlikely(!label)) {
				label = labels__for_code(&slicer->labels, &flow->runner, step.ip);
				block->note = or_fail(slicer, label);
			}
			if (label && (!slice || label->function != slice->label->function))
				slice = enter(slicer, track, flow, label, i, insns);
			if (unlikely(!label || !slice))
				return;
			*slice->insns += block->insns;
			insns += block->insns;
		} while (cs_step__advance(&step));
	}
	set_time(slicer, track, flow, insns);
	slicer->insns += insns;
}

static void stopped(struct cs_observer *observer, struct cs_flow *flow, u64 addr,
		    const struct cs_edge *exception)
{
	struct slicer *slicer = container_of(observer, struct slicer, observer);
	const struct cs_runner *runner = &flow->runner;
	struct track *track = exception ? track_of(slicer, runner) : runner->task->note;
	struct label *label;
	struct slice *last;

	if (!track || observer->error)
		return;

	if (exception) {
		label = or_fail(slicer, labels__for_code(&slicer->labels, runner, addr));
		set_time(slicer, track, flow, 0);
		if (label)
			settle(slicer, track, runner, label, depth_of(runner));
		begin_slice(slicer, track, labels__for_exception(&slicer->labels, exception),
			    depth_of(runner) + 1, /*is_marker=*/true);
		return;
	}

	/* An exception whose handler is not traced is marker enough. */
	last = last_slice(track);
	if (last && !last->is_marker)
		begin_slice(slicer, track, labels__for_text(&slicer->labels, "[not traced]"),
			    last->depth, /*is_marker=*/true);
	if (last)
		last_slice(track)->is_over = true;
}

static void failed(struct cs_observer *observer, const struct cs_error *error, const char *message)
{
	struct slicer *slicer = container_of(observer, struct slicer, observer);
	struct cs_flow *flow = error->task ? error->task->flow : NULL;
	struct track *track = flow && flow->runner.task == error->task ?
				      track_of(slicer, &flow->runner) :
				      NULL;
	struct label *label;
	char text[128];

	if (!track || !slicer->writer->instant)
		return;

	scnprintf(text, sizeof(text), "[gap: %s]", message);
	label = or_fail(slicer, labels__for_text(&slicer->labels, text));
	set_time(slicer, track, flow, 0);
	if (label)
		slicer->writer->instant(slicer->writer, track, label, track->time);
}

static void end(struct cs_observer *observer, const struct cs_stage *stage __maybe_unused)
{
	struct slicer *slicer = container_of(observer, struct slicer, observer);

	cs_array__for_each(track, &slicer->tracks)
		end_all(slicer, *track);
	if (slicer->writer->finish)
		slicer->writer->finish(slicer->writer);
	observer->error = slicer->writer->error;
}

int slices__play(const struct input *input, struct slice_writer *writer)
{
	struct slicer slicer = {
		.observer = { .ran = ran,
			      .stopped = stopped,
			      .failed = failed,
			      .end = end,
			      .needs_stacks = true,
			      .needs_times = true },
		.writer = writer,
	};
	int err = labels__init(&slicer.labels) ?:
			  input__decode(input, input->paths.items[0], &slicer.observer);

	if (!err && !slicer.has_shown_code) {
		pr_err("Nothing is shown: no code ran that can be read and that passes the filters.\n");
		err = -ENODATA;
	}
	cs_array__for_each(track, &slicer.tracks) {
		free((*track)->slices.items);
		free((*track)->comm);
		free(*track);
	}
	free(slicer.tracks.items);
	labels__exit(&slicer.labels);
	return err;
}
