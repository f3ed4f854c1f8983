/* SPDX-License-Identifier: GPL-2.0 */
/*
 * Keeping a stream's place in time, in the sideband and among the other streams. Functions that
 * return an int give a negative errno on failure.
 */
#ifndef __CS_ETM_PACE_H
#define __CS_ETM_PACE_H

#include "stream.h"

/* The last moment whose samples come before those of other CPUs, and before the next record. */
u64 cs_pace__horizon(const struct cs_stream *stream);

/* Deliver the sideband up to where the stream is. Returns 1 if other streams must go first. */
int cs_pace__keep(struct cs_stream *stream);

/* A timestamp of the trace as a stream's stamp. */
u64 cs_pace__convert(const struct cs_stream *stream, u64 timestamp);

/* Find the time that the queued steps ran by. Returns 0 or a negative errno. */
int cs_pace__limit_clock(struct cs_stream *stream);

/* The code that comes next runs from @stamp on. */
void cs_pace__set_stamp(struct cs_stream *stream, u64 stamp);

/* Code after a gap takes the first timestamp that follows it. */
int cs_pace__date_restart(struct cs_stream *stream);

/* Move the stream's position by what the sideband must have shown for @next to be running. */
int cs_pace__place_by_order(struct cs_stream *stream, const struct cs_runner *next);

/* Move past the sample that was taken in the exception that the flow has just had, if any. */
void cs_pace__place_by_sample(struct cs_stream *stream);

/* Move on to the record that maps @addr, if one can have come by now. Returns 0 or an errno. */
int cs_pace__place_by_maps(struct cs_stream *stream, u64 addr);

/* How far the trace's clock can go before the stream has to hear of it. */
u64 cs_pace__quiet_ticks(const struct cs_stream *stream);

/* With no sample due, take account of the timestamps that came in steps. */
void cs_pace__catch_up(struct cs_stream *stream);

/* The fault handler for the address space that @stream is running in. */
int cs_pace__fault(struct cs_stream *stream, u64 addr, bool can_wait);

#endif /* __CS_ETM_PACE_H */
