// SPDX-License-Identifier: GPL-2.0
#include "window.h"
#include "decoder/seek.h"
#include "pace.h"
#include "util/time-utils.h"

void cs_window__init(struct cs_stage *stage)
{
	const struct itrace_synth_opts *opts = stage->opts;
	bool applies = opts->range_num && stage->timing == CS_TIMING_ABSOLUTE;

	stage->window_start = applies ? UINT64_MAX : 0;
	stage->window_end = applies ? 0 : UINT64_MAX;
	for (int i = 0; applies && i < opts->range_num; i++) {
		stage->window_start = min(stage->window_start, opts->ptime_range[i].start);
		stage->window_end = max(stage->window_end, opts->ptime_range[i].end ?: UINT64_MAX);
	}
}

static bool is_early(u64 timestamp, void *data)
{
	const struct cs_stream *stream = data;

	return cs_pace__convert(stream, timestamp) < stream->stage->window_start;
}

/* If the records around @chunk put all of it outside the window, a time out there; otherwise 0. */
static u64 time_outside(const struct cs_stage *stage, const struct cs_chunk *chunk)
{
	const struct cs_sideband *sideband = stage->world.sideband;
	u64 time;

	if (!sideband->has_times)
		return 0;

	time = cs_sideband__time_at(sideband, chunk->earliest);
	if (time > stage->window_end)
		return time;
	time = chunk->latest < sideband->records.nr ? sideband->records.items[chunk->latest].time :
						      0;
	return time < stage->window_start ? time : 0;
}

int cs_window__narrow(struct cs_stream *stream, struct cs_input *input)
{
	const struct cs_stage *stage = stream->stage;
	u64 time = time_outside(stage, stream->chunk);

	*input = stream->chunk->input;
	if (stage->opts->range_num)
		input->next = NULL;
	if (time) {
		/* Its errors are then of that time, and are left out too. */
		stream->flow.clock.time = max(stream->flow.clock.time, time);
		*input = (struct cs_input){ .data = input->data };
		return 0;
	}
	return stage->window_start ? cs_seek__time(&stream->unit->config, input, is_early, stream) :
				     0;
}
