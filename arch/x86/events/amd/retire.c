// SPDX-License-Identifier: GPL-2.0
/*
 * Counter placement for erratum 1292.
 *
 * A retire-based event is counted correctly only on PMC2, with bit 43 of the
 * event select set and the interrupt disabled. That leaves one counter for
 * thirteen events, and none for sampling.
 *
 * For a strict event that rule is a constraint, and decides whether the event
 * runs. For any other it is a preference: the scheduler admits the event under
 * its usual constraint, and the tighter one is tried when the PMU is enabled
 * and the set is final. A preference thus never keeps an event off the PMU.
 */
#include <linux/array_size.h>
#include <linux/irq_work.h>
#include <linux/perf_event.h>

#include "../perf_event.h"
#include "retire.h"

#define NR_COUNTERS		AMD64_NUM_COUNTERS_CORE
#define ALL_COUNTERS		GENMASK_ULL(NR_COUNTERS - 1, 0)
#define EVEN_COUNTERS		(BIT_ULL(0) | BIT_ULL(2) | BIT_ULL(4))
#define PMC2			BIT_ULL(AMD_RETIRE_PMC)

#define RETIRED_INSTRUCTIONS	0xc0

static const u64 affected_events[] = {
	RETIRED_INSTRUCTIONS,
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

static struct event_constraint on_pmc2 = EVENT_CONSTRAINT(0, PMC2, 0);
static struct event_constraint off_pmc2 = EVENT_CONSTRAINT(0, ALL_COUNTERS & ~PMC2, 0);

#define PAIR_FLAGS		(PERF_X86_EVENT_PAIR | PERF_X86_EVENT_DYNAMIC)

static struct event_constraint pair_on_pmc2 = __EVENT_CONSTRAINT(0, PMC2, 0, 1, 0, PAIR_FLAGS);
static struct event_constraint pair_anywhere =
	__EVENT_CONSTRAINT(0, EVEN_COUNTERS, 0, NR_COUNTERS / 2, 0, PAIR_FLAGS);

static u64 event_select(struct perf_event *event)
{
	return event->hw.config & AMD64_EVENTSEL_EVENT;
}

static bool is_affected(struct perf_event *event)
{
	for (int i = 0; i < ARRAY_SIZE(affected_events); i++) {
		if (event_select(event) == affected_events[i])
			return true;
	}

	return false;
}

/**
 * amd_retire_classify - Decide how the workaround treats a new event
 * @event: the event, with hw.config set up
 * @mode: the mode that the event keeps for life
 *
 * Return: 0, or -EINVAL if @event asks for a correction that cannot exist.
 */
int amd_retire_classify(struct perf_event *event, enum amd_retire_mode mode)
{
	if (amd_retire_wants_exact(event)) {
		if (!is_affected(event) || is_sampling_event(event))
			return -EINVAL;

		mode = AMD_RETIRE_STRICT;
	}

	/* Branch sampling is tied to PMC0 already. */
	if (mode == AMD_RETIRE_OFF || !is_affected(event) || has_amd_brs(&event->hw))
		return 0;

	event->hw.flags |= PERF_X86_EVENT_RETIRE;
	if (mode == AMD_RETIRE_STRICT)
		event->hw.flags |= PERF_X86_EVENT_RETIRE_STRICT;

	return 0;
}

static __always_inline bool counts_retired(struct perf_event *event)
{
	return (event->hw.flags & PERF_X86_EVENT_RETIRE) && !is_sampling_event(event);
}

static __always_inline bool samples_retired(struct perf_event *event)
{
	return (event->hw.flags & PERF_X86_EVENT_RETIRE) && is_sampling_event(event);
}

static __always_inline bool is_strict(struct perf_event *event)
{
	return event->hw.flags & PERF_X86_EVENT_RETIRE_STRICT;
}

/* The order depends on nothing that rotation or fork() changes. */
static bool outranks(struct perf_event *a, struct perf_event *b)
{
	bool a_instructions = event_select(a) == RETIRED_INSTRUCTIONS;
	bool b_instructions = event_select(b) == RETIRED_INSTRUCTIONS;

	if (is_strict(a) != is_strict(b))
		return is_strict(a);

	if (a_instructions != b_instructions)
		return a_instructions;

	return (a->parent ?: a)->id < (b->parent ?: b)->id;
}

static struct perf_event *find_pair(struct cpu_hw_events *cpuc, int n)
{
	for (int i = 0; i < n; i++) {
		if (is_counter_pair(&cpuc->event_list[i]->hw))
			return cpuc->event_list[i];
	}

	return NULL;
}

static struct event_constraint *
amd_retire_get_event_constraints(struct cpu_hw_events *cpuc, int idx,
				 struct perf_event *event)
{
	bool holder = event == cpuc->pmc2_holder;

	if (is_counter_pair(&event->hw) && !has_amd_brs(&event->hw))
		return holder ? &pair_on_pmc2 : &pair_anywhere;

	if (holder || is_strict(event))
		return is_sampling_event(event) ? &off_pmc2 : &on_pmc2;

	/* Without BRS events, this is the same as the Fam17h function. */
	return amd_get_event_constraints_f19h(cpuc, idx, event);
}

/*
 * The scheduler gives a pair the lowest counters. Four events that are barred
 * from PMC2 then have only three left, so the pair must take PMC2 and PMC3.
 */
static struct perf_event *pair_in_the_way(struct cpu_hw_events *cpuc, int n)
{
	int barred = 0;

	if (n != NR_COUNTERS - 1)
		return NULL;

	for (int i = 0; i < n; i++)
		barred += is_strict(cpuc->event_list[i]) && samples_retired(cpuc->event_list[i]);

	return barred == n - 1 ? find_pair(cpuc, n) : NULL;
}

static int amd_retire_schedule_events(struct cpu_hw_events *cpuc, int n, int *assign)
{
	/*
	 * A group is validated without its disabled members, so it can outgrow
	 * PMC2 later. It then does not run, which is no reason to fail fork().
	 */
	if (cpuc->is_fake && cpuc->event_list[n - 1]->parent)
		return 0;

	cpuc->pmc2_holder = pair_in_the_way(cpuc, n);

	return x86_schedule_events(cpuc, n, assign);
}

/*
 * Give PMC2 to @holder, which may be NULL, and keep sampling retire events off
 * it. If that does not fit, the scheduler's assignment stands.
 */
static bool try_holder(struct cpu_hw_events *cpuc, struct perf_event *holder)
{
	struct event_constraint *constraints[NR_COUNTERS];
	int n = cpuc->n_events, wmin = NR_COUNTERS;
	int assign[NR_COUNTERS];

	cpuc->pmc2_holder = holder;

	for (int i = 0; i < n; i++) {
		struct perf_event *event = cpuc->event_list[i];

		if (samples_retired(event))
			constraints[i] = &off_pmc2;
		else
			constraints[i] = amd_retire_get_event_constraints(cpuc, i, event);

		wmin = min(wmin, constraints[i]->weight);
	}

	if (perf_assign_events(constraints, n, wmin, NR_COUNTERS, NR_COUNTERS, assign))
		return false;

	for (int i = 0; i < n; i++) {
		/* A vacated counter must be cleared before RDPMC can see it. */
		__set_bit(cpuc->assign[i], cpuc->dirty);
		cpuc->assign[i] = assign[i];
	}

	return true;
}

static void amd_retire_promote(struct irq_work *work)
{
	struct cpu_hw_events *cpuc = this_cpu_ptr(&cpu_hw_events);

	guard(irqsave)();

	perf_pmu_disable(cpuc->pmu);
	cpuc->pmc2_held_by_task = false;
	perf_pmu_enable(cpuc->pmu);
}

static DEFINE_PER_CPU(struct irq_work, promote_work) = IRQ_WORK_INIT_LAZY(amd_retire_promote);

/*
 * The scheduler puts events back on the counters that they last had, so after
 * a context switch this normally finds nothing to do.
 */
static bool amd_retire_reassign(struct cpu_hw_events *cpuc)
{
	struct perf_event *occupant = NULL, *best = NULL;

	for (int i = 0; i < cpuc->n_events; i++) {
		struct perf_event *event = cpuc->event_list[i];

		if (!(event->hw.flags & PERF_X86_EVENT_RETIRE))
			continue;

		if (cpuc->assign[i] == AMD_RETIRE_PMC)
			occupant = event;

		if (!is_sampling_event(event) && (!best || outranks(event, best)))
			best = event;
	}

	/*
	 * A task that held PMC2 has left only CPU-wide events behind. It may be
	 * right back, and two moves on every context switch would be costly, so
	 * keep its place until the next tick.
	 */
	if (best != occupant && cpuc->pmc2_held_by_task && !cpuc->n_added &&
	    best && !best->hw.target) {
		irq_work_queue(this_cpu_ptr(&promote_work));
		return false;
	}

	cpuc->pmc2_held_by_task = best && best->hw.target;

	if (best == occupant)
		return false;

	if (best)
		return try_holder(cpuc, best);

	/* A sampling event is on PMC2. */
	return try_holder(cpuc, NULL) || try_holder(cpuc, find_pair(cpuc, cpuc->n_events));
}

/* The event is stopped. The two bits must never be set together. */
static void amd_retire_assign(struct perf_event *event, int idx)
{
	if (!counts_retired(event))
		return;

	event->hw.config &= ~(AMD_RETIRE_EVENTSEL_CORRECT | ARCH_PERFMON_EVENTSEL_INT);
	event->hw.config |= idx == AMD_RETIRE_PMC ? AMD_RETIRE_EVENTSEL_CORRECT :
						    ARCH_PERFMON_EVENTSEL_INT;
}

void __init amd_retire_placement_init(void)
{
	x86_pmu.get_event_constraints	= amd_retire_get_event_constraints;
	x86_pmu.schedule_events		= amd_retire_schedule_events;
	x86_pmu.reassign		= amd_retire_reassign;
	x86_pmu.assign			= amd_retire_assign;
}
