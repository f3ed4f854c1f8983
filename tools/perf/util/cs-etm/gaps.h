/* SPDX-License-Identifier: GPL-2.0 */
/* A stream's gaps and their errors. Each function returns 0 or a negative errno. */
#ifndef __CS_ETM_GAPS_H
#define __CS_ETM_GAPS_H

#include "stream.h"

/* Report an error at @addr, which may be 0, unless it repeats the last of this gap. */
int cs_gaps__report(struct cs_stream *stream, enum cs_error_cause cause, u64 addr);

/* Report the error that was waiting for the stream to be placed, if there is one. */
int cs_gaps__report_held(struct cs_stream *stream);

/* As cs_flow__end(), and begin a gap with no errors. */
int cs_gaps__end_flow(struct cs_stream *stream, u64 addr);

/* Act on the stream's CS_EVENT_GAP. */
int cs_gaps__handle(struct cs_stream *stream);

#endif /* __CS_ETM_GAPS_H */
