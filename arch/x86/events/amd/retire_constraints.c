// SPDX-License-Identifier: GPL-2.0
/*
 * Which counters, and which bits, erratum 1292 allows an event.
 *
 * A retire-based event is counted correctly only on PMC2, with bit 43 of the
 * event select set and the interrupt disabled. That leaves one counter for
 * thirteen events, and none for sampling.
 *
 * For a strict event that rule is a constraint, and decides whether the event
 * runs. Any other is corrected for as long as it is on PMC2. The first time
 * that it, or a child of it, gets another counter, it is marked for good.
 */
#include <linux/array_size.h>
#include <linux/perf_event.h>

#include <asm/msr.h>

#include "../perf_event.h"
#include "retire.h"

#define NR_COUNTERS		AMD64_NUM_COUNTERS_CORE
#define ALL_COUNTERS		GENMASK_ULL(NR_COUNTERS - 1, 0)
#define EVEN_COUNTERS		(BIT_ULL(0) | BIT_ULL(2) | BIT_ULL(4))
#define PMC2			BIT_ULL(AMD_RETIRE_PMC)

#define RETIRE_FLAGS		(PERF_X86_EVENT_RETIRE | PERF_X86_EVENT_RETIRE_STRICT)
#define PAIR_FLAGS		(PERF_X86_EVENT_PAIR | PERF_X86_EVENT_DYNAMIC)

static const u64 affected_events[] = {
	AMD_RETIRE_INSTRUCTIONS,
	0xc1,		/* ops */
	0xc2,		/* branches */
	0xc3,		/* mispredicted branches */
	0xc4,		/* taken branches */
	0xc5,		/* mispredicted taken branches */
	0xc8,		/* near returns */
	0xc9,		/* mispredicted near returns */
	0xca,		/* mispredicted indirect branches */
	0xcc,		/* indirect branches */
	0xd1,		/* conditional branches */
	0x1000000c7,	/* mispredicts of the direction */
	0x1000000d0,	/* fused instructions */
};

struct event_constraint amd_retire_off_pmc2 = EVENT_CONSTRAINT(0, ALL_COUNTERS & ~PMC2, 0);

static struct event_constraint on_pmc2 = EVENT_CONSTRAINT(0, PMC2, 0);
static struct event_constraint pair_on_pmc2 = __EVENT_CONSTRAINT(0, PMC2, 0, 1, 0, PAIR_FLAGS);
static struct event_constraint pair_anywhere =
	__EVENT_CONSTRAINT(0, EVEN_COUNTERS, 0, NR_COUNTERS / 2, 0, PAIR_FLAGS);

static bool is_affected(struct perf_event *event)
{
	for (int i = 0; i < ARRAY_SIZE(affected_events); i++) {
		if ((event->hw.config & AMD64_EVENTSEL_EVENT) == affected_events[i])
			return true;
	}

	return false;
}

/**
 * amd_retire_classify - Decide how the workaround treats a new event
 * @event: the event, with hw.config set up
 * @mode: the mode that the event keeps for life, unless it inherits one
 *
 * Return: 0, or -EINVAL if @event asks for a correction that cannot exist.
 */
int amd_retire_classify(struct perf_event *event, enum amd_retire_mode mode)
{
	if (event->parent) {
		event->hw.flags |= event->parent->hw.flags & RETIRE_FLAGS;
		return 0;
	}

	if (amd_retire_wants_exact(event)) {
		if (!is_affected(event) || is_sampling_event(event))
			return -EINVAL;

		mode = AMD_RETIRE_STRICT;
	}

	if (!is_affected(event))
		return 0;

	event->erratum = PERF_ERRATUM_UNCORRECTED;

	/* Branch sampling is tied to PMC0 already. */
	if (mode == AMD_RETIRE_OFF || has_amd_brs(&event->hw))
		return 0;

	event->hw.flags |= PERF_X86_EVENT_RETIRE;
	if (mode == AMD_RETIRE_STRICT)
		event->hw.flags |= PERF_X86_EVENT_RETIRE_STRICT;

	if (is_sampling_event(event))
		return 0;

	event->erratum = PERF_ERRATUM_CORRECTED;
	if (mode == AMD_RETIRE_STRICT)
		event->event_caps |= PERF_EV_CAP_SOLE_COUNTER;

	return 0;
}

static __always_inline bool is_strict(struct perf_event *event)
{
	return event->hw.flags & PERF_X86_EVENT_RETIRE_STRICT;
}

/* A pair that samples branches is tied to PMC0. */
static __always_inline bool is_movable_pair(struct perf_event *event)
{
	return is_counter_pair(&event->hw) && !has_amd_brs(&event->hw);
}

struct perf_event *amd_retire_find_pair(struct cpu_hw_events *cpuc, int n)
{
	for (int i = 0; i < n; i++) {
		if (is_movable_pair(cpuc->event_list[i]))
			return cpuc->event_list[i];
	}

	return NULL;
}

struct event_constraint *
amd_retire_get_event_constraints(struct cpu_hw_events *cpuc, int idx, struct perf_event *event)
{
	if (is_movable_pair(event))
		return event == cpuc->pmc2_pair ? &pair_on_pmc2 : &pair_anywhere;

	if (is_strict(event) || event == cpuc->pmc2_holder)
		return is_sampling_event(event) ? &amd_retire_off_pmc2 : &on_pmc2;

	/* Without BRS events, this is the same as the Fam17h function. */
	return amd_get_event_constraints_f19h(cpuc, idx, event);
}

/*
 * The scheduler gives a pair the lowest counters. Four events that are barred
 * from PMC2 then have only three left, so the pair must take PMC2 and PMC3, or
 * a group that fits would be refused.
 */
static struct perf_event *pair_in_the_way(struct cpu_hw_events *cpuc, int n)
{
	int barred = 0;

	/* cpuc->n_pair is no guide: refusing a pair lowers it twice. */
	if (n != NR_COUNTERS - 1)
		return NULL;

	for (int i = 0; i < n; i++)
		barred += is_strict(cpuc->event_list[i]) && is_sampling_event(cpuc->event_list[i]);

	return barred == n - 1 ? amd_retire_find_pair(cpuc, n) : NULL;
}

int amd_retire_schedule_events(struct cpu_hw_events *cpuc, int n, int *assign)
{
	/*
	 * A group is validated without its disabled members, so it can outgrow
	 * PMC2 later. It then does not run, which is no reason to fail fork().
	 */
	if (cpuc->is_fake && cpuc->event_list[n - 1]->parent)
		return 0;

	cpuc->pmc2_pair = pair_in_the_way(cpuc, n);

	return x86_schedule_events(cpuc, n, assign);
}

/* The event is stopped. The two bits must never be set together. */
void amd_retire_assign(struct perf_event *event, int idx)
{
	struct hw_perf_event *hwc = &event->hw;

	if (!(hwc->flags & PERF_X86_EVENT_RETIRE) || is_sampling_event(event))
		return;

	if (idx == AMD_RETIRE_PMC) {
		hwc->config = (hwc->config & ~ARCH_PERFMON_EVENTSEL_INT) |
			      AMD_RETIRE_EVENTSEL_CORRECT;
	} else {
		hwc->config = (hwc->config & ~AMD_RETIRE_EVENTSEL_CORRECT) |
			      ARCH_PERFMON_EVENTSEL_INT;
		perf_event_set_uncorrected(event);
	}
}

void amd_retire_disable(struct perf_event *event)
{
	/* Do not leave bit 43 for whoever sets the interrupt bit next. */
	if (amd_retire_is_corrected(event))
		wrmsr(event->hw.config_base, 0, 0);
	else
		amd_pmu_disable_event(event);
}
