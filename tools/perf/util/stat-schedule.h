/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_STAT_SCHEDULE_H
#define __PERF_STAT_SCHEDULE_H

#include <stdbool.h>

struct evlist;
struct evsel;
struct perf_stat_config;
struct target;

/**
 * struct scheduled_event - when an event is counted
 * @evsel: the event
 * @run: the run that counts it, from 0
 * @twin: if set, @evsel is not opened: it has the count of this equal event
 * @refused: the kernel would not open it, or its leader, by itself
 * @crowded: it, or its group, did not get on the counters even when alone
 * @second_in_group: another member of its group takes the counter that
 *	corrects AMD erratum 1292
 */
struct scheduled_event {
	struct evsel *evsel;
	int run;
	struct evsel *twin;
	bool refused;
	bool crowded;
	bool second_in_group;
};

/**
 * struct stat_schedule - runs in which no event has to wait for a counter
 * @nr_runs: at least 1
 * @nr_events: the length of @events
 * @events: all events of the evlist, in its order
 */
struct stat_schedule {
	int nr_runs;
	int nr_events;
	struct scheduled_event events[];
};

struct stat_schedule *stat_schedule__new(struct evlist *evlist, struct perf_stat_config *config,
					 struct target *target);

#endif /* __PERF_STAT_SCHEDULE_H */
