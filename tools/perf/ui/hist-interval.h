/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_UI_HIST_INTERVAL_H
#define __PERF_UI_HIST_INTERVAL_H

#include <stdbool.h>
#include <stddef.h>

#include "../util/sampling-flaws.h"

struct evlist;
struct evsel;

#define INTERVAL_WARNING	"Intervals may mislead: "
#define INTERVAL_WARNING_LEN	(sizeof(INTERVAL_WARNING) + SAMPLING_FLAWS_LEN)

int perf_hpp__add_intervals(struct evlist *evlist, double level);
void perf_hpp__remove_intervals(struct evlist *evlist);

bool evlist__interval_warning(struct evlist *evlist, struct evsel *shown, char *buf, size_t size);

#endif /* __PERF_UI_HIST_INTERVAL_H */
