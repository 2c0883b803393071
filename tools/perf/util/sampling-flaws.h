/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SAMPLING_FLAWS_H
#define __PERF_SAMPLING_FLAWS_H

#include <stddef.h>

struct evsel;

/* Room for the names of all the flaws. */
#define SAMPLING_FLAWS_LEN	128

unsigned int evsel__sampling_flaws(struct evsel *evsel);
int sampling_flaws__scnprintf(unsigned int flaws, char *buf, size_t size);

#endif /* __PERF_SAMPLING_FLAWS_H */
