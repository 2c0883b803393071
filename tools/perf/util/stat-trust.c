// SPDX-License-Identifier: GPL-2.0
/*
 * perf stat --confidence: one word for how far each count can be trusted, and an
 * interval for a scaled count where there is an honest one.
 */
#include "stat-trust.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include <linux/kernel.h>
#include <subcmd/parse-options.h>

#include "amd-erratum.h"
#include "cpumap.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "scaling-error.h"
#include "stat-watch.h"
#include "stat.h"
#include "target.h"

#define DEFAULT_LEVEL	95.0
#define BOUND_LEN	64

enum trust {
	TRUST_EXACT,
	TRUST_NOT_SUPPORTED,
	TRUST_NOT_COUNTED,
	TRUST_PARTIAL,
	TRUST_SCALED,
	TRUST_NO_SHUFFLE,
	TRUST_HYBRID,
	TRUST_UNWATCHED,
	TRUST_FEW_TURNS,
	TRUST_STARVED,
	TRUST_FEW_EVENTS,
	TRUST_BURST,
	TRUST_MAY_BE_HIGH,
	NR_TRUSTS
};

static const struct {
	const char *word;
	const char *meaning;
} trusts[NR_TRUSTS] = {
	[TRUST_EXACT]		= { "exact" },
	[TRUST_NOT_SUPPORTED]	= { "not-supported" },
	[TRUST_NOT_COUNTED]	= { "not-counted" },
	[TRUST_PARTIAL]		= { "partial", "counted for part of the time, and not scaled" },
	[TRUST_SCALED]		= { "scaled", "an estimate, with its interval" },
	[TRUST_NO_SHUFFLE]	= { "scaled-no-shuffle",
				    "no interval: this kernel rotates events in a fixed order" },
	[TRUST_HYBRID]		= { "scaled-hybrid",
				    "no interval: time on another kind of core counts as missed" },
	[TRUST_UNWATCHED]	= { "scaled-unwatched",
				    "no interval: --exact reads the counters only at the end" },
	[TRUST_FEW_TURNS]	= { "scaled-few-turns",
				    "no interval: the event had too few turns on a counter" },
	[TRUST_STARVED]		= { "scaled-starved",
				    "no interval: the event had no turn for a long time" },
	[TRUST_FEW_EVENTS]	= { "scaled-few-events",
				    "no interval: the event was seen too seldom" },
	[TRUST_BURST]		= { "scaled-burst", "no interval: one burst dominates the count" },
	[TRUST_MAY_BE_HIGH]	= { "may-be-high", "not corrected for AMD erratum 1292" },
};

static const enum trust trust_of_verdict[] = {
	[SCALING_INTERVAL]	= TRUST_SCALED,
	[SCALING_FEW_TURNS]	= TRUST_FEW_TURNS,
	[SCALING_STARVED]	= TRUST_STARVED,
	[SCALING_FEW_EVENTS]	= TRUST_FEW_EVENTS,
	[SCALING_BURST]		= TRUST_BURST,
};

/* The words that the legend has yet to explain */
static bool printed[NR_TRUSTS];

/* All the counters behind one printed count */
struct row {
	struct scaling_error error;
	bool may_be_high;
	bool unshuffled;
	bool scaled_in_some_run;
};

int stat_trust__parse_level(const struct option *opt, const char *arg, int unset)
{
	double *level = opt->value;
	char *end;

	*level = unset ? 0 : DEFAULT_LEVEL;
	if (unset || !arg)
		return 0;

	*level = strtod(arg, &end);
	if (*end == '%')
		end++;

	if (*end || isnan(*level) || *level <= 0 || *level >= 100) {
		pr_err("The confidence level must be above 0 and below 100, not '%s'.\n", arg);
		return -1;
	}

	if (*level < 50)
		pr_warning("The level is a percentage: at %g%%, most intervals miss.\n", *level);

	return 0;
}

/* Why --confidence cannot go with the other options, or NULL if it can */
const char *stat_trust__obstacle(struct perf_stat_config *config, struct target *target,
				 struct evlist *evlist)
{
	bool uses_bpf = target->use_bpf || target->bpf_str;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		uses_bpf |= evsel->bpf_counter;

	if (config->metric_only)
		return "is for counts, which --metric-only leaves out";

	return uses_bpf ? "cannot be used with BPF counters" : NULL;
}

int stat_trust__check_options(struct perf_stat_config *config, struct target *target,
			      struct evlist *evlist)
{
	const char *obstacle = stat_trust__obstacle(config, target, evlist);

	if (obstacle)
		pr_err("--confidence %s.\n", obstacle);

	return obstacle ? -EINVAL : 0;
}

/* As perf_stat_merge_counters() decides it */
static bool is_merged_into(struct perf_stat_config *config, struct evsel *alias,
			   struct evsel *evsel)
{
	return alias->first_wildcard_match == evsel && config->aggr_mode != AGGR_NONE &&
	       (!evsel->pmu || !evsel->pmu->is_core ||
		(config->hybrid_merge && evsel__is_hybrid(evsel)));
}

static bool cpu_is_in_row(struct perf_stat_config *config, struct evsel *evsel,
			  struct perf_cpu cpu, int aggr_idx)
{
	struct aggr_cpu_id row_id = config->aggr_map->map[aggr_idx], id;

	if (config->aggr_mode == AGGR_THREAD)
		return true;

	if (config->aggr_mode == AGGR_NONE && evsel->percore) {
		row_id = aggr_cpu_id__core(row_id.cpu, /*data=*/NULL);
		id = aggr_cpu_id__core(cpu, /*data=*/NULL);
	} else {
		id = config->aggr_get_id(config, cpu);
	}

	return aggr_cpu_id__equal(&id, &row_id);
}

static void row__add(struct row *row, struct perf_stat_config *config, struct evsel *evsel,
		     int aggr_idx)
{
	struct stat_watch *watch = evsel->stats->watch;

	row->may_be_high |= amd_erratum__may_be_high(evsel);
	row->scaled_in_some_run |= config->aggr_mode == AGGR_GLOBAL && evsel->counts->scaled == 1;
	if (!watch)
		return;

	row->unshuffled |= watch->unshuffled;

	for (int idx = 0; idx < watch->nr_cpus; idx++) {
		if (!cpu_is_in_row(config, evsel, perf_cpu_map__cpu(evsel->core.cpus, idx),
				   aggr_idx))
			continue;

		for (int thread = 0; thread < watch->nr_threads; thread++) {
			if (config->aggr_mode != AGGR_THREAD || thread == aggr_idx)
				scaling_error__add(&row->error,
						   &stat_watch__counter(watch, idx, thread)->error);
		}
	}
}

static enum trust judge(struct perf_stat_config *config, struct evsel *evsel,
			struct perf_counts_values *counts, struct row *row, double *low,
			double *high)
{
	enum scaling_verdict verdict;

	if (!evsel->supported)
		return TRUST_NOT_SUPPORTED;

	if (!counts->run || !counts->ena || evsel->counts->scaled == -1)
		return TRUST_NOT_COUNTED;

	/* With -r, the times are only the last run's. */
	if (counts->run >= counts->ena &&
	    (config->run_count == 1 || !(row->error.missed || row->scaled_in_some_run)))
		return row->may_be_high ? TRUST_MAY_BE_HIGH : TRUST_EXACT;

	if (!config->scale)
		return TRUST_PARTIAL;

	if (evsel__is_hybrid(evsel) && perf_cpu_map__has_any_cpu(evsel->core.cpus))
		return TRUST_HYBRID;

	if (config->exact)
		return TRUST_UNWATCHED;

	if (row->unshuffled)
		return TRUST_NO_SHUFFLE;

	verdict = scaling_error__interval(&row->error, config->confidence, low, high);
	return trust_of_verdict[verdict];
}

/* In the manner of the count that it belongs to */
static void format_bound(struct perf_stat_config *config, struct evsel *evsel, double bound,
			 char *buf)
{
	int decimals = floor(evsel->scale) != evsel->scale ? 2 : 0;

	if (config->json_output)
		scnprintf(buf, BOUND_LEN, "%f", bound * evsel->scale);
	else
		scnprintf(buf, BOUND_LEN, config->big_num ? "%'.*f" : "%.*f", decimals,
			  bound * evsel->scale);
}

/**
 * stat_trust__format - what --confidence adds to the line of one count
 * @config: selects text, CSV or JSON
 * @evsel: the event
 * @aggr_idx: which of its counts
 * @buf: receives the text or fields for the end of the line, or the JSON members
 * @size: the size of @buf
 */
void stat_trust__format(struct perf_stat_config *config, struct evsel *evsel, int aggr_idx,
			char *buf, size_t size)
{
	struct perf_counts_values *counts = &evsel->stats->aggr[aggr_idx].counts;
	char word[BOUND_LEN], low_text[BOUND_LEN] = "", high_text[BOUND_LEN] = "";
	const char *sep = config->csv_sep;
	double low = 0, high = 0;
	struct row row = {};
	struct evsel *pos;
	enum trust trust;
	int len;

	evlist__for_each_entry(evsel->evlist, pos) {
		if (pos == evsel || is_merged_into(config, pos, evsel))
			row__add(&row, config, pos, aggr_idx);
	}

	trust = judge(config, evsel, counts, &row, &low, &high);
	printed[trust] = true;
	len = scnprintf(word, sizeof(word), "%s", trusts[trust].word);

	if (row.may_be_high && trust >= TRUST_PARTIAL && trust != TRUST_MAY_BE_HIGH) {
		scnprintf(word + len, sizeof(word) - len, "+%s", trusts[TRUST_MAY_BE_HIGH].word);
		printed[TRUST_MAY_BE_HIGH] = true;
	}

	if (trust == TRUST_SCALED) {
		/* With -r, the count is a mean and the estimate a sum. */
		double share = counts->val / row.error.estimate;

		format_bound(config, evsel, floor(low * share), low_text);
		format_bound(config, evsel, ceil(high * share), high_text);
	}

	if (config->csv_output)
		scnprintf(buf, size, "%s%s%s%s%s%s", sep, low_text, sep, high_text, sep, word);
	else if (config->json_output && trust == TRUST_SCALED)
		scnprintf(buf, size,
			  "\"confidence-low\" : \"%s\", \"confidence-high\" : \"%s\", \"trust\" : \"%s\"",
			  low_text, high_text, word);
	else if (config->json_output)
		scnprintf(buf, size, "\"trust\" : \"%s\"", word);
	else if (trust == TRUST_SCALED)
		scnprintf(buf, size, "  %s [%s .. %s]", word, low_text, high_text);
	else
		scnprintf(buf, size, "  %s", word);
}

/* For text output: explain the words that were used. */
void stat_trust__print_legend(struct perf_stat_config *config)
{
	for (int trust = 0; trust < NR_TRUSTS; trust++) {
		if (!printed[trust] || !trusts[trust].meaning)
			continue;

		fprintf(config->output, "%s: %s", trusts[trust].word, trusts[trust].meaning);
		if (trust == TRUST_SCALED)
			fprintf(config->output, " at %g%% confidence, unless it missed a burst",
				config->confidence);
		fprintf(config->output, ".\n");
		printed[trust] = false;
	}
}
