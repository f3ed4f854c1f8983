/* SPDX-License-Identifier: GPL-2.0 */
/* The blocks that ran, in DynamoRIO's format. */
#ifndef __CORESIGHT_DRCOV_H
#define __CORESIGHT_DRCOV_H

#include "binary.h"
#include <stdio.h>

/* The caller looks for errors in @fp. */
int drcov__write(const struct binaries *binaries, FILE *fp);

#endif /* __CORESIGHT_DRCOV_H */
