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
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>

#include "confidence.h"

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

/**
 * share__effective_samples - how many samples a share is worth
 * @share: the row and its profile
 *
 * Return: the number of equal samples that would be as precise, which is the
 * actual number if the weights are equal.
 */
double share__effective_samples(const struct share *share)
{
	double rest = share->all.sum - share->row.sum;
	double total_sq = weight__square(share->all.sum);
	double p = share__fraction(share);
	double rest_sq, spread;

	if (!share->all.sum_sq)
		return 0;

	if (p <= 0 || p >= 1)
		return total_sq / share->all.sum_sq;

	/* The subtraction can lose a light rest beside a heavy row. */
	rest_sq = fmin(fmax(share->all.sum_sq - share->row.sum_sq, 0), weight__square(rest));
	spread = weight__square(1 - p) * share->row.sum_sq + weight__square(p) * rest_sq;

	return p * (1 - p) * total_sq / spread;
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
	double n = share__effective_samples(share);
	double p = share__fraction(share);
	double centre, radius;

	if (!n)
		return (struct share_interval) { .low = 0, .high = 1 };

	centre = (n * p + z * z / 2) / (n + z * z);
	radius = z * sqrt(n * p * (1 - p) + z * z / 4) / (n + z * z);

	return (struct share_interval) {
		.low = fmax(centre - radius, 0),
		.high = fmin(centre + radius, 1),
	};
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
