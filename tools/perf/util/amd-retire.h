/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_AMD_RETIRE_H
#define __PERF_AMD_RETIRE_H

#include <stddef.h>

struct evlist;
struct evsel;
struct perf_stat_config;

int amd_retire__open_strerror(struct evsel *evsel, int err, char *msg, size_t size);

void amd_retire__stat_begin(void);
void amd_retire__stat_open_failed(struct perf_stat_config *config, struct evsel *evsel, int err);
void amd_retire__stat_end(struct perf_stat_config *config, struct evlist *evlist);

#endif /* __PERF_AMD_RETIRE_H */
