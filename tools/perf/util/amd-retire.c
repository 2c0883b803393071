// SPDX-License-Identifier: GPL-2.0
/*
 * Tell the user what the workaround for AMD erratum 1292 did to their events.
 * The rules are the kernel's: see Documentation/arch/x86/amd-retire-erratum.rst.
 */
#include "amd-retire.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include <linux/kernel.h>
#include <linux/perf_event.h>
#include <perf/cpumap.h>
#include <perf/threadmap.h>

#include "counts.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "pmu.h"
#include "pmus.h"
#include "stat.h"

#define MODE_FILE		"retire_erratum"
#define MODE_PATH		"/sys/bus/event_source/devices/cpu/" MODE_FILE
#define CONFIG1_EXACT		1ULL
#define EVENT_SELECT_MASK	0xf000000ffULL
#define BARRED_COUNTERS_LEFT	5

#define INSTRUCTIONS		0xc0
#define BRANCHES		0xc2
#define BRANCH_MISSES		0xc3

enum retire_mode { MODE_ABSENT, MODE_AUTO, MODE_STRICT, MODE_OFF };

/* The kernel latches the mode when it opens an event. */
static enum retire_mode mode_at_open;

static enum retire_mode read_mode(void)
{
	struct perf_pmu *pmu = perf_pmus__find_core_pmu();
	char name[16];

	if (!pmu || perf_pmu__scan_file(pmu, MODE_FILE, "%15s", name) != 1)
		return MODE_ABSENT;

	if (!strcmp(name, "auto"))
		return MODE_AUTO;

	return strcmp(name, "strict") ? MODE_OFF : MODE_STRICT;
}

static bool is_core_event(const struct evsel *evsel)
{
	u32 type = evsel->core.attr.type;

	return type == PERF_TYPE_RAW || type == PERF_TYPE_HARDWARE || type == PERF_TYPE_HW_CACHE;
}

/* Returns 0 for a generic event that is of no interest here. */
static u64 event_select(const struct evsel *evsel)
{
	const struct perf_event_attr *attr = &evsel->core.attr;
	u64 generic = attr->config & PERF_HW_EVENT_MASK;

	switch (attr->type) {
	case PERF_TYPE_RAW:
		return attr->config & EVENT_SELECT_MASK;
	case PERF_TYPE_HARDWARE:
		if (generic == PERF_COUNT_HW_INSTRUCTIONS)
			return INSTRUCTIONS;
		if (generic == PERF_COUNT_HW_BRANCH_INSTRUCTIONS)
			return BRANCHES;
		return generic == PERF_COUNT_HW_BRANCH_MISSES ? BRANCH_MISSES : 0;
	case PERF_TYPE_HW_CACHE:
		if ((generic & 0xffff) != PERF_COUNT_HW_CACHE_BPU)
			return 0;
		return generic >> 16 == PERF_COUNT_HW_CACHE_RESULT_MISS ? BRANCH_MISSES : BRANCHES;
	default:
		return 0;
	}
}

static bool is_affected(const struct evsel *evsel)
{
	switch (event_select(evsel)) {
	case 0xc0 ... 0xc5:
	case 0xc8 ... 0xca:
	case 0xcc:
	case 0xd1:
	case 0x1000000c7:
	case 0x1000000d0:
		return true;
	default:
		return false;
	}
}

static bool is_exact(const struct evsel *evsel)
{
	return is_core_event(evsel) && (evsel->core.attr.config1 & CONFIG1_EXACT);
}

static bool is_sampling(const struct evsel *evsel)
{
	return evsel->core.attr.sample_period || evsel->core.attr.precise_ip;
}

static bool needs_pmc2(const struct evsel *evsel, enum retire_mode mode)
{
	return is_affected(evsel) && !is_sampling(evsel) &&
	       (mode == MODE_STRICT || is_exact(evsel));
}

static bool is_barred_from_pmc2(const struct evsel *evsel, enum retire_mode mode)
{
	return is_affected(evsel) && is_sampling(evsel) && mode == MODE_STRICT;
}

/* @evsel was refused a place beside the members that come before it. */
static int group_strerror(struct evsel *evsel, enum retire_mode mode, char *msg, size_t size)
{
	int barred = is_barred_from_pmc2(evsel, mode);
	struct evsel *pos;

	if (!evsel->evlist)
		return 0;

	evlist__for_each_entry(evsel->evlist, pos) {
		if (pos == evsel)
			break;
		if (!pos->supported || evsel__leader(pos) != evsel__leader(evsel))
			continue;

		barred += is_barred_from_pmc2(pos, mode);

		if (!needs_pmc2(pos, mode) || !needs_pmc2(evsel, mode))
			continue;

		return scnprintf(msg, size,
				 "%s and %s cannot share a group: only one counter corrects erratum 1292, and %s.",
				 evsel__name(pos), evsel__name(evsel),
				 mode == MODE_STRICT ?
				 "both need it while " MODE_PATH " is 'strict'" :
				 "both need it for exact=1");
	}

	if (barred <= BARRED_COUNTERS_LEFT)
		return 0;

	return scnprintf(msg, size,
			 "%s does not fit its group: erratum 1292 leaves five counters to sample retire events while %s is 'strict'.",
			 evsel__name(evsel), MODE_PATH);
}

/* Returns the length of the message, or 0 if the workaround is not the cause. */
int amd_retire__open_strerror(struct evsel *evsel, int err, char *msg, size_t size)
{
	enum retire_mode mode = is_core_event(evsel) ? read_mode() : MODE_ABSENT;

	if (mode == MODE_ABSENT)
		return 0;

	if (err == EOPNOTSUPP && is_exact(evsel) && !evsel__has_br_stack(evsel))
		return scnprintf(msg, size,
				 "%s: under a hypervisor, exact=1 needs the boot option amd_retire_erratum=auto.",
				 evsel__name(evsel));

	if (err != EINVAL)
		return 0;

	if (is_exact(evsel) && !is_affected(evsel))
		return scnprintf(msg, size,
				 "%s: exact=1 is only for the retire events that erratum 1292 affects.",
				 evsel__name(evsel));

	if (is_exact(evsel) && is_sampling(evsel))
		return scnprintf(msg, size,
				 "%s: exact=1 cannot sample: the counter that corrects erratum 1292 has no interrupt.",
				 evsel__name(evsel));

	return group_strerror(evsel, mode, msg, size);
}

/* Where prose can go without changing the shape of -x or -j output, if anywhere */
static FILE *prose_stream(struct perf_stat_config *config)
{
	if (!config->csv_output && !config->json_output)
		return config->output;

	return fileno(config->output) == STDERR_FILENO ? NULL : stderr;
}

void amd_retire__stat_begin(void)
{
	mode_at_open = read_mode();
}

/* perf stat goes on without the event, and would only say "not supported". */
void amd_retire__stat_open_failed(struct perf_stat_config *config, struct evsel *evsel, int err)
{
	FILE *out = prose_stream(config);
	char msg[BUFSIZ];

	/* With -v, or with no other event, it gives the reason itself. */
	if (verbose > 0 || evlist__first(evsel->evlist) == evlist__last(evsel->evlist))
		return;

	if (out && amd_retire__open_strerror(evsel, err, msg, sizeof(msg)))
		fprintf(out, "%s\n", msg);
}

static bool has_run(struct evsel *evsel, struct perf_counts *counts)
{
	int nr_threads = perf_thread_map__nr(evsel->core.threads);

	for (int cpu = 0; counts && cpu < evsel__nr_cpus(evsel); cpu++) {
		for (int thread = 0; thread < nr_threads; thread++) {
			if (perf_counts(counts, cpu, thread)->run)
				return true;
		}
	}

	return false;
}

/* With -I, evsel->counts has only the last interval. */
static bool ran_affected(struct evsel *evsel)
{
	return is_affected(evsel) && evsel->supported &&
	       (has_run(evsel, evsel->counts) || has_run(evsel, evsel->prev_raw_counts));
}

static bool compete(struct evsel *a, struct evsel *b)
{
	struct perf_cpu cpu;
	unsigned int idx;

	if (a->cgrp && b->cgrp && a->cgrp != b->cgrp)
		return false;

	perf_cpu_map__for_each_cpu(cpu, idx, a->core.cpus) {
		if (perf_cpu_map__has(b->core.cpus, cpu))
			return true;
	}

	return false;
}

static bool outranks(struct evsel *a, struct evsel *b)
{
	bool a_instructions = event_select(a) == INSTRUCTIONS;
	bool b_instructions = event_select(b) == INSTRUCTIONS;

	if (is_exact(a) != is_exact(b))
		return is_exact(a);

	if (a_instructions != b_instructions)
		return a_instructions;

	return a->core.idx < b->core.idx;
}

static bool ran_uncorrected(struct evlist *evlist, struct evsel *evsel)
{
	struct evsel *pos;

	if (is_exact(evsel) || !ran_affected(evsel))
		return false;

	evlist__for_each_entry(evlist, pos) {
		if (outranks(pos, evsel) && ran_affected(pos) && compete(pos, evsel))
			return true;
	}

	return false;
}

/* Metrics and cgroups open the same event several times. */
static bool named_already(struct evlist *evlist, struct evsel *evsel)
{
	struct evsel *pos;

	evlist__for_each_entry(evlist, pos) {
		if (pos == evsel)
			break;
		if (!strcmp(evsel__name(pos), evsel__name(evsel)) && ran_uncorrected(evlist, pos))
			return true;
	}

	return false;
}

void amd_retire__stat_end(struct perf_stat_config *config, struct evlist *evlist)
{
	FILE *out = prose_stream(config);
	struct evsel *evsel;
	int named = 0;

	if (mode_at_open != MODE_AUTO || !out)
		return;

	evlist__for_each_entry(evlist, evsel) {
		if (ran_uncorrected(evlist, evsel) && !named_already(evlist, evsel))
			fprintf(out, "%s%s", named++ ? ", " : "Erratum 1292: ", evsel__name(evsel));
	}

	if (named)
		fprintf(out, " ran uncorrected and may be too high; %s\n",
			"use cpu/EVENT,exact=1/ for an exact count.");
}
