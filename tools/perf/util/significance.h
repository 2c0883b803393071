/* SPDX-License-Identifier: GPL-2.0 */
#ifndef __PERF_SIGNIFICANCE_H
#define __PERF_SIGNIFICANCE_H

#include <stddef.h>

#include "confidence.h"

/**
 * struct sampled_share - one side of a comparison
 * @share: the row and its profile; a missing row has no weight
 * @nr_samples: how many samples the profile has
 */
struct sampled_share {
	struct share share;
	double nr_samples;
};

double significance__p_value(const struct sampled_share *a, const struct sampled_share *b);
double significance__cutoff(double *p_values, size_t nr, double level);

#endif /* __PERF_SIGNIFICANCE_H */
