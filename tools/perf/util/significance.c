// SPDX-License-Identifier: GPL-2.0
/*
 * Whether sampling error explains the differences between two profiles.
 *
 * Each row gets a likelihood-ratio test (G-test) with Yates's correction, and
 * Holm's method bounds the chance that any row of the table is a false alarm.
 * That leans on the far tail of rows with a handful of samples. Tests that
 * rest on a standard error fail there once one profile is much longer than the
 * other: they take a single stray sample in the short one for proof.
 */
#include <math.h>
#include <stdlib.h>

#include "significance.h"

#define YATES_CORRECTION	0.5

/* What one sample is worth to the row, next to a sample of equal weight. */
static double efficiency(const struct sampled_share *side)
{
	return share__trusted_samples(&side->share) / side->nr_samples;
}

static double deviance(double expected, double excess)
{
	double seen = expected + excess;

	return seen > 0 ? 2 * seen * log1p(excess / expected) : 0;
}

/**
 * significance__p_value - compare the shares of one row in two profiles
 * @a: the row in one profile
 * @b: the row in the other
 *
 * Return: the chance of so large a difference, in either direction, if the
 * true shares are equal; 1 if either profile is empty.
 */
double significance__p_value(const struct sampled_share *a, const struct sampled_share *b)
{
	double p_a = share__fraction(&a->share);
	double p_b = share__fraction(&b->share);
	double worth, n_a, n_b, p, excess, g;

	if (!a->share.all.sum || !b->share.all.sum)
		return 1;

	/*
	 * A profile that happened to miss a row's rare, heavy samples looks more
	 * precise than it is. Believe the less precise of the two.
	 */
	worth = fmin(efficiency(a), efficiency(b));
	n_a = worth * a->nr_samples;
	n_b = worth * b->nr_samples;

	p = (n_a * p_a + n_b * p_b) / (n_a + n_b);
	excess = n_a * fabs(p_a - p) - YATES_CORRECTION;
	if (excess <= 0)
		return 1;
	excess = copysign(excess, p_a - p);

	g = deviance(n_a * p, excess) + deviance(n_a * (1 - p), -excess) +
	    deviance(n_b * p, -excess) + deviance(n_b * (1 - p), excess);

	return erfc(sqrt(fmax(g, 0) / 2));
}

static int p_value__cmp(const void *left, const void *right)
{
	double a = *(const double *)left, b = *(const double *)right;

	return (a > b) - (a < b);
}

/**
 * significance__cutoff - correct for the number of rows
 * @p_values: one for each row; sorted on return
 * @nr: the number of rows
 * @level: the confidence, in percent, that no row is a false alarm
 *
 * Return: the cutoff. A row is significant if its p-value is below it.
 */
double significance__cutoff(double *p_values, size_t nr, double level)
{
	double risk = (100 - level) / 100;

	qsort(p_values, nr, sizeof(*p_values), p_value__cmp);

	for (size_t i = 0; i < nr; i++) {
		if (p_values[i] >= risk / (nr - i))
			return risk / (nr - i);
	}
	return risk;
}
