// SPDX-License-Identifier: GPL-2.0
/*
 * A counter that corrects erratum 1292 raises no overflow interrupt, so a timer
 * reloads it instead.
 *
 * The counter starts below zero. Once past zero, it has 2^47 events to go until
 * its sign flips, which is where RDPMC users would lose 2^48. At eight events a
 * cycle that takes an hour, so a late timer does no harm.
 */
#include <linux/irq_work.h>
#include <linux/jiffies.h>
#include <linux/percpu.h>
#include <linux/perf_event.h>
#include <linux/timer.h>

#include "../perf_event.h"
#include "retire.h"

#define RELOAD_INTERVAL		(60 * HZ)

static DEFINE_PER_CPU(struct timer_list, reload_timer);

static struct perf_event *running_corrected_event(void)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);
	struct perf_event *event = READ_ONCE(cpuc->events[AMD_RETIRE_PMC]);

	if (!event || !test_bit(AMD_RETIRE_PMC, cpuc->active_mask))
		return NULL;

	return amd_retire_is_corrected(event) ? event : NULL;
}

static void amd_retire_reload(struct timer_list *timer)
{
	struct perf_event *event;

	guard(irqsave)();

	event = running_corrected_event();
	if (!event)
		return;

	perf_pmu_disable(event->pmu);

	/* Until now, an NMI could have throttled the event's group. */
	if (running_corrected_event()) {
		event->pmu->stop(event, PERF_EF_UPDATE);
		event->pmu->start(event, PERF_EF_RELOAD);
	}

	perf_pmu_enable(event->pmu);
}

static void amd_retire_enable_event(struct perf_event *event)
{
	if (amd_retire_is_corrected(event) && !timer_pending(this_cpu_ptr(&reload_timer)))
		mod_timer(this_cpu_ptr(&reload_timer), jiffies + RELOAD_INTERVAL);

	x86_pmu_enable_event(event);
}

static void amd_retire_delete_timer(struct irq_work *work)
{
	guard(irqsave)();

	if (!running_corrected_event())
		timer_delete(this_cpu_ptr(&reload_timer));
}

static DEFINE_PER_CPU(struct irq_work, delete_work) = IRQ_WORK_INIT_LAZY(amd_retire_delete_timer);

/**
 * amd_retire_stop_reloading - Note that this CPU's corrected event has stopped
 *
 * The timer is deleted at the next tick, unless such an event runs by then. The
 * caller may be an NMI, or a context switch, for which deleting and arming the
 * timer would cost several times the rest of the workaround.
 */
void amd_retire_stop_reloading(void)
{
	irq_work_queue(this_cpu_ptr(&delete_work));
}

/* Left pending, the timer would move to another CPU and seem armed here. */
static void amd_retire_cpu_dying(int cpu)
{
	timer_delete(per_cpu_ptr(&reload_timer, cpu));
}

void __init amd_retire_reload_init(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		timer_setup(per_cpu_ptr(&reload_timer, cpu), amd_retire_reload, TIMER_PINNED);

	x86_pmu.enable		= amd_retire_enable_event;
	x86_pmu.cpu_dying	= amd_retire_cpu_dying;
}
