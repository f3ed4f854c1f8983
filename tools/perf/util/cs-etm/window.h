/* SPDX-License-Identifier: GPL-2.0 */
/* --time: leaving out the trace before the first range and after the last. */
#ifndef __CS_ETM_WINDOW_H
#define __CS_ETM_WINDOW_H

#include "stream.h"

/* Set the stage's window, once its options and timing are chosen. */
void cs_window__init(struct cs_stage *stage);

/* What may matter of the stream's present chunk. Returns 0 or -ENOMEM. */
int cs_window__narrow(struct cs_stream *stream, struct cs_input *input);

#endif /* __CS_ETM_WINDOW_H */
