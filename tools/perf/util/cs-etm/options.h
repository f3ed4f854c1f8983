/* SPDX-License-Identifier: GPL-2.0 */
/* What the user has asked for, by --itrace and by perf config, and what the recording allows. */
#ifndef __CS_ETM_OPTIONS_H
#define __CS_ETM_OPTIONS_H

#include "stream.h"

/*
 * Set @opts from the session's, leaving out with a message what the trace cannot give, and set the
 * choices in @stage, which has its metadata and its samples. Returns 0 or a negative errno.
 */
int cs_options__choose(struct cs_stage *stage, struct itrace_synth_opts *opts,
		       struct perf_session *session);

#endif /* __CS_ETM_OPTIONS_H */
