// SPDX-License-Identifier: GPL-2.0
/*
 * How far a scaled count may be from the true one, given that the event took its
 * turns on the counter at random.
 *
 * The run is cut into n batches, each long enough to be independent of the next.
 * With c and t for a batch's count and running time, the scaled count is the
 * ratio r = sum(c) / sum(t) times the time enabled, and its variance is
 *
 *	(enabled / running)^2 * n / (n - 1) * sum((c - r * t)^2)
 *
 * A change of rate between batches counts as error, though every batch was
 * sampled. So the interval is too wide for a workload with long phases.
 *
 * The ratio is biased if the event's share of the counter changes along with its
 * rate. Scaling each batch by itself is not, so the interval has room for the
 * difference between the two.
 *
 * The batches cannot tell what happened while the event waited. The interval has
 * room for the longest wait, or one turn, to hold no events or twice the usual;
 * nothing covers a larger burst that the event missed altogether.
 */
#include "scaling-error.h"

#include <math.h>

#include <linux/kernel.h>

#define TURNS_PER_BATCH		10
#define MIN_BATCHES		10

/* Counters with too few batches may stand for this much of the time that was missed. */
#define MAX_UNKNOWN_SHARE	0.1
/* A wait for this much of the run is not the rotation's doing. */
#define STARVED_SHARE		0.25
/* A burst is a batch with this much of the variance, and this much of the count to spare. */
#define BURST_VARIANCE_SHARE	0.5
#define BURST_COUNT_SHARE	0.1

/* More would change a 95% quantile by a thousandth. */
#define MAX_DEGREES		1000
#define BISECTIONS		60

static double square(double x)
{
	return x * x;
}

void scaling_series__begin(struct scaling_series *series, struct scaling_reading start, u64 turn)
{
	*series = (struct scaling_series) {
		.start = start,
		.batch_start = start,
		.last = start,
		.turn = turn,
	};
}

static void scaling_series__end_batch(struct scaling_series *series)
{
	double c = series->last.count - series->batch_start.count;
	double t = series->last.running - series->batch_start.running;
	double e = series->last.enabled - series->batch_start.enabled;

	if (!t)
		return;

	series->batch_start = series->last;
	series->batches++;
	series->batches_with_events += c > 0;
	series->sum_cc += c * c;
	series->sum_ct += c * t;
	series->sum_tt += t * t;
	series->sum_scaled += c * e / t;

	if (c > series->peak_c) {
		series->peak_c = c;
		series->peak_t = t;
	}
}

void scaling_series__add(struct scaling_series *series, struct scaling_reading reading)
{
	struct scaling_reading last = series->last;

	/* A read that races with the exit of a child can be short of that child's share. */
	if (reading.count < last.count || reading.enabled < last.enabled ||
	    reading.running < last.running)
		return;

	series->wait = reading.running > last.running ? 0 :
		       series->wait + reading.enabled - last.enabled;
	series->longest_wait = max(series->longest_wait, series->wait);
	series->last = reading;

	/* Go by the time enabled: a task that mostly sleeps has one turn for many readings. */
	if (reading.enabled - series->batch_start.enabled >= TURNS_PER_BATCH * series->turn)
		scaling_series__end_batch(series);
}

/* Adds one counter, whose error must be independent of those in @error. */
void scaling_error__add_series(struct scaling_error *error, const struct scaling_series *series)
{
	double count = series->last.count - series->start.count;
	double enabled = series->last.enabled - series->start.enabled;
	double running = series->last.running - series->start.running;
	double missed = fmax(enabled - running, 0);
	double rate = running ? count / running : 0;
	struct scaling_series all = *series;
	double scale, residuals, variance;

	scaling_series__end_batch(&all);

	error->counted += count;
	error->estimate += count + rate * missed;
	error->enabled += enabled;
	error->missed += missed;
	error->longest_waits += all.longest_wait;
	error->batches_with_events += all.batches_with_events;

	if (!missed)
		return;

	if (all.batches < MIN_BATCHES) {
		error->missed_unknown += missed;
		error->allowance += rate * missed;
		return;
	}

	scale = enabled / running;
	residuals = fmax(all.sum_cc - 2 * rate * all.sum_ct + square(rate) * all.sum_tt, 0);
	variance = square(scale) * residuals * all.batches / (all.batches - 1);

	error->variance += variance;
	error->variance_spread += square(variance) / max(all.batches_with_events - 1, 1);
	error->allowance += rate * fmin(missed, max(all.turn, all.longest_wait));
	error->allowance += fabs(all.sum_scaled - rate * (all.batch_start.enabled -
							  all.start.enabled));
	error->peak = fmax(error->peak, scale * (all.peak_c - rate * all.peak_t));
}

void scaling_error__add(struct scaling_error *error, const struct scaling_error *other)
{
	error->counted += other->counted;
	error->estimate += other->estimate;
	error->variance += other->variance;
	error->variance_spread += other->variance_spread;
	error->allowance += other->allowance;
	error->peak = fmax(error->peak, other->peak);
	error->enabled += other->enabled;
	error->missed += other->missed;
	error->missed_unknown += other->missed_unknown;
	error->longest_waits += other->longest_waits;
	error->batches_with_events += other->batches_with_events;
}

/* The chance that |t| is below sqrt(degrees) * tan(angle): a finite series in cos(angle). */
static double student_t__mass(double angle, int degrees)
{
	int odd = degrees % 2;
	double term = odd ? cos(angle) : 1, sum = 0;

	for (int power = odd; power < degrees - 1; power += 2) {
		sum += term;
		term *= square(cos(angle)) * (power + 1) / (power + 2);
	}

	return odd ? (angle + sin(angle) * sum) * M_2_PI : sin(angle) * sum;
}

/* How far either side of 0 holds @level percent of Student's distribution */
double student_t__quantile(double level, int degrees)
{
	double low = 0, high = M_PI_2;

	for (int i = 0; i < BISECTIONS; i++) {
		double angle = (low + high) / 2;

		if (100 * student_t__mass(angle, degrees) < level)
			low = angle;
		else
			high = angle;
	}

	return sqrt(degrees) * tan(high);
}

/* Welch and Satterthwaite's, for a sum of variances */
static int scaling_error__degrees(const struct scaling_error *error)
{
	if (!error->variance_spread)
		return MAX_DEGREES;

	return lround(fmin(square(error->variance) / error->variance_spread, MAX_DEGREES));
}

/**
 * scaling_error__interval - where the true count lies
 * @error: the counters that make up the count
 * @level: the confidence, in percent
 * @low: receives the lower bound, which is at least what was really counted
 * @high: receives the upper bound
 *
 * Return: SCALING_INTERVAL, or the reason why there is none.
 */
enum scaling_verdict scaling_error__interval(const struct scaling_error *error, double level,
					     double *low, double *high)
{
	double radius;

	if (error->missed_unknown >= MAX_UNKNOWN_SHARE * error->missed)
		return SCALING_FEW_TURNS;

	if (error->longest_waits > STARVED_SHARE * error->enabled)
		return SCALING_STARVED;

	if (error->batches_with_events < MIN_BATCHES)
		return SCALING_FEW_EVENTS;

	if (square(error->peak) > BURST_VARIANCE_SHARE * error->variance &&
	    error->peak > BURST_COUNT_SHARE * error->estimate)
		return SCALING_BURST;

	radius = student_t__quantile(level, scaling_error__degrees(error)) * sqrt(error->variance) +
		 error->allowance + error->estimate * error->missed_unknown / error->enabled;

	*low = fmax(error->estimate - radius, error->counted);
	*high = error->estimate + radius;
	return SCALING_INTERVAL;
}
