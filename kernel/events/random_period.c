// SPDX-License-Identifier: GPL-2.0
/*
 * Random sampling periods
 *
 * Cut the stream of events into blocks of one period, P, and sample one event
 * of each block, chosen uniformly:
 *
 *	|....x.....|.x........|........x.|
 *	     <- gap -><----- gap ------>
 *
 * Every event then has the same chance, 1/P, whatever the rhythm of the
 * workload, whichever task holds the countdown and whenever the countdown is
 * thrown away. A gap is between 1 and 2P - 1, and sample N lies in block N,
 * so the mean is exact.
 *
 * A sample weighs its block, not its gap. The first gap of a task is half a
 * period on average, so gaps as weights would shortchange short tasks.
 *
 * A PMU driver reloads its counter from hw_perf_event::sample_period before
 * it reports an overflow. Two gaps are therefore drawn at any time: the armed
 * one, counting down in period_left, and the queued one in sample_period.
 * Software events and clocks keep to the same order.
 *
 * The caller keeps the event's overflow handler out. Should an NMI nest in
 * that of a software event, a sample is misplaced but no gap leaves its range.
 */

#include <linux/math64.h>
#include <linux/minmax.h>
#include <linux/random.h>

#include "random_period.h"

/*
 * Knuth's 64-bit linear congruential generator, of which only the high bits
 * are used. Every sample pays for a step, and this one is a multiplication and
 * an addition for a period of any size.
 */
#define LCG_MULTIPLIER	6364136223846793005ULL
#define LCG_INCREMENT	1442695040888963407ULL

/* As for fixed periods, see perf_adjust_period(). */
#define STALE_RATIO	8

static __always_inline void queue_gap(struct hw_perf_event *hwc)
{
	struct perf_random_period *rp = &hwc->random;
	u64 period = rp->period;
	u64 place;

	rp->rng = rp->rng * LCG_MULTIPLIER + LCG_INCREMENT;
	place = mul_u64_u64_shr(rp->rng, period, 64) + 1;

	hwc->sample_period = rp->block_rest + place;
	rp->block_rest = period - place;
	rp->queued_block = period;
}

/**
 * perf_random_period_advance - Account for a sample and queue another gap
 * @hwc: The event, whose countdown was just reloaded with the queued gap
 *
 * Leaves the gap that elapsed in @hwc->last_period.
 *
 * Return: The weight of the sample.
 */
u64 perf_random_period_advance(struct hw_perf_event *hwc)
{
	struct perf_random_period *rp = &hwc->random;
	u64 weight = rp->armed_block;

	hwc->last_period = rp->armed_gap;
	rp->armed_gap = hwc->sample_period;
	rp->armed_block = rp->queued_block;
	queue_gap(hwc);

	return weight;
}

/**
 * perf_random_period_measure - Gather gaps for frequency mode
 * @hwc: The event, just advanced
 *
 * A short gap can lie inside a burst of events, and its rate would pass for
 * that of the workload. Estimate from a period's worth, as fixed periods do.
 *
 * Return: True if there are enough, with their sum in @hwc->last_period.
 */
bool perf_random_period_measure(struct hw_perf_event *hwc)
{
	struct perf_random_period *rp = &hwc->random;

	rp->unmeasured += hwc->last_period;
	if (rp->unmeasured < rp->period)
		return false;

	hwc->last_period = rp->unmeasured;
	rp->unmeasured = 0;

	return true;
}

/**
 * perf_random_period_restart - Begin a block with the next event
 * @hwc: The event, stopped
 * @period: The length of the blocks, from 1 to PERF_RANDOM_PERIOD_MAX
 *
 * This adds no bias, unless the decision to restart depends on where the
 * current block has its sample.
 */
void perf_random_period_restart(struct hw_perf_event *hwc, u64 period)
{
	struct perf_random_period *rp = &hwc->random;

	rp->period = period;
	rp->block_rest = 0;
	rp->timer_debt = 0;

	queue_gap(hwc);
	local64_set(&hwc->period_left, hwc->sample_period);
	perf_random_period_advance(hwc);
}

/**
 * perf_random_period_init - Give a new event a sequence of its own
 * @hwc: The event, with its period in @hwc->sample_period
 */
void perf_random_period_init(struct hw_perf_event *hwc)
{
	hwc->random.rng = get_random_u64();
	perf_random_period_restart(hwc, hwc->sample_period);
}

/**
 * perf_random_period_retune - Drop blocks that the period has left far behind
 * @hwc: The event, stopped
 *
 * A block that was drawn for a much longer period might never end. Judge by
 * the blocks and not by the events left, and never call this from an overflow:
 * see perf_random_period_restart().
 */
void perf_random_period_retune(struct hw_perf_event *hwc)
{
	struct perf_random_period *rp = &hwc->random;

	if (max(rp->armed_block, rp->queued_block) / STALE_RATIO > rp->period)
		perf_random_period_restart(hwc, rp->period);
}

/**
 * perf_random_period_timer_step - Advance a clock event whose timer expired
 * @hwc: The event, with a period of at least PERF_RANDOM_PERIOD_MIN_NS
 * @late: Nanoseconds since the expiry
 *
 * A gap that is too short for the timer, or already over, is stretched, and
 * the next ones make up for it. Time lost to a stall is not made up for,
 * because those samples would all land on one instruction.
 *
 * Return: Nanoseconds from that expiry to the next, more than @late.
 */
u64 perf_random_period_timer_step(struct hw_perf_event *hwc, u64 late)
{
	struct perf_random_period *rp = &hwc->random;
	u64 gap = hwc->sample_period;
	u64 debt = rp->timer_debt;
	u64 step;

	perf_random_period_advance(hwc);

	if (debt + late > 2 * rp->period) {
		rp->timer_debt = 0;
		return late + gap;
	}

	step = max_t(u64, late + 1, PERF_RANDOM_PERIOD_MIN_NS);
	if (gap > debt + step)
		step = gap - debt;
	rp->timer_debt = debt + step - gap;

	return step;
}

/**
 * perf_random_period_timer_resume - Start a clock event that has no time left
 * @hwc: The event. Its period_left is negative if the timer was overdue when
 *	 it was stopped, and zero if the event was throttled.
 *
 * An overdue sample belongs to the context switch that held it up. Any delay
 * would move it to one fixed spot in the code that runs next.
 *
 * Return: Nanoseconds until the timer is to expire.
 */
u64 perf_random_period_timer_resume(struct hw_perf_event *hwc)
{
	s64 left = local64_read(&hwc->period_left);

	if (left) {
		hwc->random.timer_debt += 1 - left;
		return 1;
	}

	perf_random_period_restart(hwc, hwc->random.period);
	return local64_read(&hwc->period_left);
}
