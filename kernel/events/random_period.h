/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _KERNEL_EVENTS_RANDOM_PERIOD_H
#define _KERNEL_EVENTS_RANDOM_PERIOD_H

#include <linux/bits.h>
#include <linux/perf_event.h>
#include <linux/time64.h>

/* A gap can be twice the period, and hw_perf_event::period_left is signed. */
#define PERF_RANDOM_PERIOD_MAX		BIT_ULL(62)

/* The clock events never arm their timer for less. */
#define PERF_RANDOM_PERIOD_MIN_NS	(10 * NSEC_PER_USEC)

void perf_random_period_init(struct hw_perf_event *hwc);
void perf_random_period_restart(struct hw_perf_event *hwc, u64 period);
u64 perf_random_period_advance(struct hw_perf_event *hwc);
bool perf_random_period_measure(struct hw_perf_event *hwc);
void perf_random_period_retune(struct hw_perf_event *hwc);
u64 perf_random_period_timer_step(struct hw_perf_event *hwc, u64 late);
u64 perf_random_period_timer_resume(struct hw_perf_event *hwc);

#endif /* _KERNEL_EVENTS_RANDOM_PERIOD_H */
