// SPDX-License-Identifier: GPL-2.0
/*
 * What a recording shows of bias, which more samples do not cure and which no
 * estimate of the sampling error covers.
 */
#include <linux/bitops.h>
#include <linux/kernel.h>

#include "evlist.h"
#include "evsel.h"
#include "sampling-flaws.h"
#include "session.h"

enum {
	FLAW_TRUNCATED,
	FLAW_LOST,
	FLAW_THROTTLED,
	FLAW_FIXED_PERIOD,
	FLAW_READ_WEIGHTS,
};

static const char * const flaw_names[] = {
	[FLAW_TRUNCATED]	= "truncated input",
	[FLAW_LOST]		= "lost samples",
	[FLAW_THROTTLED]	= "throttled samples",
	[FLAW_FIXED_PERIOD]	= "fixed periods (see --random-period)",
	[FLAW_READ_WEIGHTS]	= "weights read from counters (:S)",
};

/**
 * evsel__sampling_flaws - find why the samples of an event may be biased
 * @evsel: an event of a session that has been processed
 *
 * Loss and throttling anywhere in the recording count against all its events.
 *
 * Return: a mask for sampling_flaws__scnprintf(), or 0.
 */
unsigned int evsel__sampling_flaws(struct evsel *evsel)
{
	const struct events_stats *stats = evlist__stats(evsel->evlist);
	struct evsel *sampler = evsel;
	unsigned int flaws = 0;

	if (evlist__session(evsel->evlist)->truncated)
		flaws |= BIT(FLAW_TRUNCATED);

	if (stats->total_lost || stats->total_lost_samples)
		flaws |= BIT(FLAW_LOST);

	if (stats->nr_events[PERF_RECORD_THROTTLE])
		flaws |= BIT(FLAW_THROTTLED);

	if (!evsel->core.attr.sample_period)
		sampler = evsel__leader(evsel);

	/* A period of 1 takes every event. */
	if (!sampler->core.attr.freq && sampler->core.attr.sample_period == 1)
		return flaws;

	if (!sampler->random_period)
		flaws |= BIT(FLAW_FIXED_PERIOD);

	if (sampler->core.attr.sample_type & PERF_SAMPLE_READ)
		flaws |= BIT(FLAW_READ_WEIGHTS);

	return flaws;
}

/**
 * sampling_flaws__scnprintf - name the flaws, on one line
 * @flaws: from evsel__sampling_flaws(), for one event or several
 * @buf: receives the names
 * @size: of @buf
 *
 * Return: the length of the text, which is empty if there are no flaws.
 */
int sampling_flaws__scnprintf(unsigned int flaws, char *buf, size_t size)
{
	int len = 0;

	buf[0] = '\0';
	for (size_t i = 0; i < ARRAY_SIZE(flaw_names); i++) {
		if (flaws & BIT(i))
			len += scnprintf(buf + len, size - len, "%s%s", len ? ", " : "",
					 flaw_names[i]);
	}
	return len;
}
