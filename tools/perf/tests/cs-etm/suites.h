/* SPDX-License-Identifier: GPL-2.0 */
/* What this directory adds to the lists in builtin-test.c. */
#ifndef __CS_ETM_TESTS_SUITES_H
#define __CS_ETM_TESTS_SUITES_H

#include "tests/tests.h"

#ifdef HAVE_CSTRACE_SUPPORT
DECLARE_SUITE(cs_etm_encoder);
DECLARE_SUITE(cs_etm_frames);
DECLARE_SUITE(cs_etm_insn);
DECLARE_SUITE(cs_etm_packets);
DECLARE_SUITE(cs_etm_property);
DECLARE_WORKLOAD(cs_etm_known);
DECLARE_WORKLOAD(cs_etm_synth);

#define CS_ETM_SUITES                                                       \
	&suite__cs_etm_encoder, &suite__cs_etm_frames, &suite__cs_etm_insn, \
		&suite__cs_etm_packets, &suite__cs_etm_property,
#define CS_ETM_WORKLOADS &workload__cs_etm_known, &workload__cs_etm_synth,
#else
#define CS_ETM_SUITES
#define CS_ETM_WORKLOADS
#endif

#endif /* __CS_ETM_TESTS_SUITES_H */
