// SPDX-License-Identifier: GPL-2.0
/*
 * Confidence intervals for the shares of a profile.
 *
 * A share is a ratio of weighted samples, p = w / W. With q and Q for the sums
 * of the squared weights, of the row and of the profile, independent samples
 * give it the variance
 *
 *	V = ((1 - p)^2 * q + p^2 * (Q - q)) / W^2
 *
 * which is that of p * (1 - p) / V samples of equal weight. The interval is
 * Wilson's for that many samples, so it stays within [0, 1] and does not
 * vanish for a rare row. The number has to be the row's own: a few heavy
 * samples make a row far less certain than the rest of its profile.
 *
 * The reverse does not hold. Frequency mode starts with samples of period 1,
 * and a row that has caught only a few of those could as well have caught a
 * heavy one, as could a row with none.
 */
#include <errno.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>

#include "confidence.h"

/* With fewer samples than this, a row's own weights are no guide to the next one. */
#define FEW_SAMPLES	20

/* No level that a double can tell from 100% needs more. */
#define MAX_Z_SCORE	10.0
#define Z_SCORE_ERROR	0.000000000001

/**
 * share__fraction - the share as a number
 * @share: the row and its profile
 *
 * Return: the row's part of the total weight, or 0 for an empty profile.
 */
double share__fraction(const struct share *share)
{
	return share->all.sum ? share->row.sum / share->all.sum : 0;
}

/* How many samples of equal weight a set is worth. */
static double weight_sum__samples(struct weight_sum set)
{
	return set.sum_sq ? weight__square(set.sum) / set.sum_sq : 0;
}

static bool weight_sum__is_few(struct weight_sum set)
{
	return weight_sum__samples(set) < FEW_SAMPLES;
}

static struct weight_sum share__rest(const struct share *share)
{
	double sum = share->all.sum - share->row.sum;
	double sum_sq = share->all.sum_sq - share->row.sum_sq;

	/* The subtraction can lose a light rest beside a heavy row. */
	return (struct weight_sum) { sum, fmin(fmax(sum_sq, 0), weight__square(sum)) };
}

/*
 * The number of equal samples that would be as precise as a share, which is the
 * actual number if the weights are equal.
 */
static double share__effective_samples(const struct share *share)
{
	double p = share__fraction(share);
	double spread;

	if (p <= 0 || p >= 1)
		return weight_sum__samples(share->all);

	spread = weight__square(1 - p) * share->row.sum_sq +
		 weight__square(p) * share__rest(share).sum_sq;

	return p * (1 - p) * weight__square(share->all.sum) / spread;
}

/**
 * share__trusted_samples - how many samples a share may be taken to be worth
 * @share: the row and its profile
 *
 * Return: the number of equal samples that would be as precise, but no more than
 * the profile's are worth if the row, or the rest, has too few to go by.
 */
double share__trusted_samples(const struct share *share)
{
	double samples = share__effective_samples(share);

	if (weight_sum__is_few(share->row) || weight_sum__is_few(share__rest(share)))
		return fmin(samples, weight_sum__samples(share->all));
	return samples;
}

static struct share_interval wilson(double p, double n, double z)
{
	double centre = (n * p + z * z / 2) / (n + z * z);
	double radius = z * sqrt(n * p * (1 - p) + z * z / 4) / (n + z * z);

	return (struct share_interval) {
		.low = fmax(centre - radius, 0),
		.high = fmin(centre + radius, 1),
	};
}

/**
 * share__interval - the confidence interval of a share
 * @share: the row and its profile; the row must not outweigh the profile
 * @z: from confidence__z_score()
 *
 * Return: the interval, which is [0, 1] for an empty profile.
 */
struct share_interval share__interval(const struct share *share, double z)
{
	struct share_interval interval, typical;
	double p = share__fraction(share);

	if (!share->all.sum_sq)
		return (struct share_interval) { .low = 0, .high = 1 };

	interval = wilson(p, share__effective_samples(share), z);
	typical = wilson(p, weight_sum__samples(share->all), z);

	/* Leave a side with few samples the room to grow by typical ones. */
	if (weight_sum__is_few(share->row))
		interval.high = fmax(interval.high, typical.high);
	if (weight_sum__is_few(share__rest(share)))
		interval.low = fmin(interval.low, typical.low);

	return interval;
}

/**
 * confidence__z_score - the width of a confidence level
 * @level: in percent, between 0 and 100
 *
 * Return: how many standard deviations either side of the mean hold @level
 * percent of a normal distribution.
 */
double confidence__z_score(double level)
{
	double tails = (100 - level) / 100;
	double low = 0, high = MAX_Z_SCORE;

	while (high - low > Z_SCORE_ERROR) {
		double z = (low + high) / 2;

		if (erfc(z / M_SQRT2) > tails)
			low = z;
		else
			high = z;
	}
	return high;
}

/**
 * confidence__parse_level - read a confidence level
 * @str: such as "99" or "99.9%", or NULL for the default
 * @level: receives the level, in percent
 *
 * Return: 0, or -EINVAL unless @str is a number above 0 and below 100.
 */
int confidence__parse_level(const char *str, double *level)
{
	double value = CONFIDENCE_DEFAULT_LEVEL;
	char *end;

	if (str) {
		value = strtod(str, &end);
		if (*end == '%')
			end++;
		if (*end || isnan(value) || value <= 0 || value >= 100)
			return -EINVAL;
	}

	*level = value;
	return 0;
}
