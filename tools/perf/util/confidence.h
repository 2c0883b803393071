/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_CONFIDENCE_H
#define __PERF_CONFIDENCE_H

#define CONFIDENCE_DEFAULT_LEVEL	95.0

/**
 * struct weight_sum - a set of weighted samples
 * @sum: their weights, added up
 * @sum_sq: the squares of their weights, added up
 */
struct weight_sum {
	double sum;
	double sum_sq;
};

/**
 * struct share - the fraction of a profile that one row holds
 * @row: the samples of the row
 * @all: the samples of the profile, those of the row included
 */
struct share {
	struct weight_sum row;
	struct weight_sum all;
};

/**
 * struct share_interval - where the true fraction lies
 * @low: the lower bound, at least 0
 * @high: the upper bound, at most 1
 */
struct share_interval {
	double low;
	double high;
};

static inline double weight__square(double weight)
{
	return weight * weight;
}

double share__fraction(const struct share *share);
double share__trusted_samples(const struct share *share);
struct share_interval share__interval(const struct share *share, double z);

double confidence__z_score(double level);
int confidence__parse_level(const char *str, double *level);

#endif /* __PERF_CONFIDENCE_H */
