/* SPDX-License-Identifier: GPL-2.0 */
/* --itrace=d: each packet, and what came of it. All but cs_log__open() do nothing if it is off. */
#ifndef __CS_ETM_LOG_H
#define __CS_ETM_LOG_H

#include "chunks.h"
#include "decoder/decoder.h"
#include "errors.h"
#include "runner.h"

/* Returns 0 or, with a message, a negative errno. */
int cs_log__open(const struct itrace_synth_opts *opts);
/* The same. */
int cs_log__close(void);

void cs_log__turn(int cpu);
void cs_log__chunk(const struct cs_chunk *chunk, size_t skipped);
void cs_log__packet(u64 offset, const u8 *bytes, size_t size);
void cs_log__v7_packet(u64 offset, const u8 *bytes, size_t size);
void cs_log__step(struct cs_step step);
void cs_log__event(const struct cs_event *event);
void cs_log__runner(const struct cs_runner *runner);
void cs_log__record(const struct cs_record *record);
void cs_log__error(const struct cs_error *error, const char *message);

#endif /* __CS_ETM_LOG_H */
