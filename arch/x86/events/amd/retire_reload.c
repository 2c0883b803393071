// SPDX-License-Identifier: GPL-2.0
/*
 * A counter that corrects erratum 1292 raises no overflow interrupt, so a timer
 * reloads it instead.
 *
 * The counter starts below zero. Once past zero, it has 2^47 events to go until
 * its sign flips, which is where RDPMC users would lose 2^48. At eight events a
 * cycle and 4 GHz that takes 73 minutes.
 *
 * Starting a corrected event arms the timer, unless it is armed already. The
 * reload is such a start, so the timer lapses when it finds nothing to do. It
 * expires in the interrupt itself, which no task can hold up on PREEMPT_RT.
 */
#include <linux/hrtimer.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "retire.h"

#define RELOAD_INTERVAL_NS	(30ULL * 60 * NSEC_PER_SEC)

static DEFINE_PER_CPU(struct hrtimer, reload_timer);

static enum hrtimer_restart amd_retire_reload(struct hrtimer *timer)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct perf_event *event;

	/* Until then, an NMI can throttle the event's group. */
	perf_pmu_disable(cpuc->pmu);

	event = cpuc->events[AMD_RETIRE_PMC];
	if (test_bit(AMD_RETIRE_PMC, cpuc->active_mask) && amd_retire_is_corrected(event)) {
		event->pmu->stop(event, PERF_EF_UPDATE);
		event->pmu->start(event, PERF_EF_RELOAD);
	}

	perf_pmu_enable(cpuc->pmu);

	return HRTIMER_NORESTART;
}

void amd_retire_enable(struct perf_event *event)
{
	struct hrtimer *timer = this_cpu_ptr(&reload_timer);

	if (amd_retire_is_corrected(event) && !hrtimer_is_queued(timer))
		hrtimer_start(timer, RELOAD_INTERVAL_NS, HRTIMER_MODE_REL_PINNED_HARD);

	amd_pmu_enable_event(event);
}

/* Left armed, the timer would run on another CPU and seem armed here. */
void amd_retire_cpu_dying(int cpu)
{
	hrtimer_cancel(per_cpu_ptr(&reload_timer, cpu));
}

void __init amd_retire_reload_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu) {
		hrtimer_setup(per_cpu_ptr(&reload_timer, cpu), amd_retire_reload, CLOCK_MONOTONIC,
			      HRTIMER_MODE_REL_PINNED_HARD);
	}
}
