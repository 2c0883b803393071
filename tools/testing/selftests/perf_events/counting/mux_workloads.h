/* SPDX-License-Identifier: GPL-2.0 */
/* More events than counters, and the work that rotation is worst at. */
#ifndef SELFTESTS_PERF_EVENTS_MUX_WORKLOADS_H
#define SELFTESTS_PERF_EVENTS_MUX_WORKLOADS_H

#include "counter.h"

#define CORE_PMU	"/sys/bus/event_source/devices/cpu/"
#define MUX_INTERVAL	CORE_PMU "perf_event_mux_interval_ms"
#define MUX_SHUFFLE	CORE_PMU "perf_event_mux_shuffle"
#define MAX_EVENTS	32

/* Equal events that take turns, and one more that is pinned and so has the truth */
struct crowd {
	int truth;
	int fd[MAX_EVENTS];
	int nr;
};

/* All in percent; a share is the time running, of the time enabled. */
struct outcome {
	double rms_error;
	double least_share;
	double most_share;
	double total_share;
};

/* How many counters a crowd has left to share. Someone else may hold some. */
static inline int counters_to_share(void)
{
	struct perf_event_attr attr = user_branches();
	struct reading reading;
	int fd[MAX_EVENTS];
	int nr = 0;

	attr.pinned = 1;
	do {
		fd[nr] = open_counter(attr, -1, -1);
	} while (read(fd[nr++], &reading, sizeof(reading)) > 0 && nr < MAX_EVENTS);

	for (int i = 0; i < nr; i++)
		close(fd[i]);

	/* Less the one that did not fit, and the one for the truth */
	return nr - 2;
}

static inline void open_crowd(struct crowd *crowd, int nr, struct perf_event_attr attr,
			      pid_t pid, int cpu, unsigned long flags)
{
	crowd->nr = nr;
	for (int i = -1; i < nr; i++) {
		int *fd = i < 0 ? &crowd->truth : &crowd->fd[i];

		attr.pinned = i < 0;
		*fd = try_counter(attr, pid, cpu, -1, flags);
		if (*fd < 0)
			err(1, "perf_event_open");
	}
}

static inline struct outcome close_crowd(struct crowd *crowd)
{
	struct outcome outcome = { .least_share = 100 };
	double truth = read_counter(crowd->truth).count;
	double squares = 0;

	for (int i = 0; i < crowd->nr; i++) {
		struct reading reading = read_counter(crowd->fd[i]);
		double share = 100.0 * reading.running / reading.enabled;

		squares += pow(100 * (scaled(reading) - truth) / truth, 2);
		outcome.least_share = fmin(outcome.least_share, share);
		outcome.most_share = fmax(outcome.most_share, share);
		outcome.total_share += share;
	}
	outcome.rms_error = sqrt(squares / crowd->nr);

	for (int i = 0; i < crowd->nr; i++)
		close(crowd->fd[i]);
	close(crowd->truth);

	return outcome;
}

/* Nearly all of the branches are in the first half of each lap. */
static inline void run_laps(long long lap_ns, int laps)
{
	long long start = now_ns();

	for (; laps; laps--, start += lap_ns) {
		branch_often_until(start + lap_ns / 2);
		branch_seldom_until(start + lap_ns);
	}
}

static inline void run_tasks(long long task_ns, int tasks)
{
	while (tasks--) {
		pid_t child = fork_or_die();

		if (!child) {
			run_laps(task_ns, 1);
			_exit(0);
		}
		reap(child);
	}
}

/* The rotation's timer expires on whole milliseconds, which this sleeps through. */
static inline void run_between_ticks(int wakeups)
{
	long long tick = now_ns() / MS * MS;

	while (wakeups--) {
		struct timespec wakeup;

		tick += MS;
		wakeup.tv_sec = tick / SECOND;
		wakeup.tv_nsec = tick % SECOND + MS / 10;
		clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &wakeup, NULL);
		branch_often_until(tick + 3 * MS / 4);
	}
}

#endif /* SELFTESTS_PERF_EVENTS_MUX_WORKLOADS_H */
