// SPDX-License-Identifier: GPL-2.0
/*
 * perf stat --exact: run the command once for each set of events that can count
 * together, and say so if a count is not exact after all.
 *
 * During a run the evlist holds only that run's events. Afterwards it is whole
 * again, and looks as if one run had counted everything. The times are those of
 * the first run, which also counts the software events.
 */
#include "stat-exact.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <linux/compiler.h>
#include <linux/kernel.h>
#include <linux/list.h>
#include <linux/zalloc.h>
#include <perf/threadmap.h>

#include "amd-erratum.h"
#include "counts.h"
#include "debug.h"
#include "evlist.h"
#include "evsel.h"
#include "stat-schedule.h"
#include "stat.h"
#include "target.h"

/* A shell's exit status for a command that a signal ended, less the signal */
#define SIGNAL_STATUS	128

enum flaw {
	FLAW_NONE,
	FLAW_UNSUPPORTED,
	FLAW_NEVER_ENABLED,
	FLAW_GROUP_TOO_LARGE,
	FLAW_OTHER_CORES,
	FLAW_COUNTERS_TAKEN,
	FLAW_NO_CORRECTION,
	FLAW_SECOND_IN_GROUP,
	FLAW_CORRECTION_TAKEN,
	NR_FLAWS
};

static const char * const flaw_texts[NR_FLAWS] = {
	[FLAW_UNSUPPORTED] = "the kernel refused the event; -v says why",
	[FLAW_NEVER_ENABLED] = "the event was never enabled while the command ran",
	[FLAW_GROUP_TOO_LARGE] =
		"the group does not fit on the free counters or lost a member; with :W it may be split",
	[FLAW_OTHER_CORES] =
		"the command also ran on another kind of core, or someone else held counters",
	[FLAW_COUNTERS_TAKEN] = "someone else held the counters for all or part of the run",
	[FLAW_NO_CORRECTION] = "erratum 1292 may have raised the count, and ",
	[FLAW_SECOND_IN_GROUP] =
		"only one event of a group can be corrected for erratum 1292; with :W it may be split",
	[FLAW_CORRECTION_TAKEN] = "someone else held the one counter that corrects erratum 1292",
};

/* What can be seen of a pipe or socket without reading from it */
struct stream_state {
	int unread;
	bool closed;
};

struct stat_exact {
	struct perf_stat_config *config;
	struct evlist *evlist;
	struct stat_schedule *schedule;
	/* Where standard input began, or -1 if it cannot seek */
	off_t input_start;
	bool input_is_stream;
	bool input_used_up;
	/* The repetition broke off, and the earlier ones are what is printed. */
	bool repetition_dropped;
	int runs_begun;
	/* 0 if there is no end */
	int runs_in_all;
	/* Why the runs ended early, or "" */
	char stop[128];
	/* For each event, the first flaw in any repetition */
	enum flaw flaws[];
};

static sig_atomic_t interrupt_signal;

/* For a signal handler. The command may catch the signal and exit with 0. */
void stat_exact__interrupt(int signo)
{
	WRITE_ONCE(interrupt_signal, signo);
}

/* Why --exact cannot go with the other options, or NULL if it can */
const char *stat_exact__obstacle(struct perf_stat_config *config, struct target *target,
				 struct evlist *evlist, int argc)
{
	bool uses_bpf = target->use_bpf || target->bpf_str;
	struct evsel *evsel;

	evlist__for_each_entry(evlist, evsel)
		uses_bpf |= evsel->bpf_counter;

	if (!argc)
		return "needs a command, which it may run several times";
	if (config->interval)
		return "cannot be used with -I: the events count in different runs";
	if (config->timeout)
		return "cannot be used with --timeout: each run has to do the same work";
	if (target->initial_delay > 0)
		return "cannot be used with -D: each run has to count the same work";
	if (target__has_task(target) || target__has_per_thread(target))
		return "cannot be used with -p, -t or --per-thread: only the command is run again";

	return uses_bpf ? "cannot be used with BPF counters" : NULL;
}

int stat_exact__check_options(struct perf_stat_config *config, struct target *target,
			      struct evlist *evlist, int argc)
{
	const char *obstacle = stat_exact__obstacle(config, target, evlist, argc);

	if (obstacle)
		pr_err("--exact %s.\n", obstacle);

	return obstacle ? -EINVAL : 0;
}

static bool is_stream(int fd)
{
	struct stat st;

	return !fstat(fd, &st) && (S_ISFIFO(st.st_mode) || S_ISSOCK(st.st_mode));
}

/* A shell passes <(...) as the path of a descriptor, which may follow an option's name. */
static bool names_input_pipe(const char *arg)
{
	static const char * const dirs[] = { "/dev/fd/", "/proc/self/fd/" };

	for (size_t i = 0; i < ARRAY_SIZE(dirs); i++) {
		for (const char *pos = arg; (pos = strstr(pos, dirs[i]));) {
			int fd;

			pos += strlen(dirs[i]);
			fd = atoi(pos);
			if (fd > STDERR_FILENO && is_stream(fd) &&
			    (fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
				return true;
		}
	}

	return false;
}

static void announce(struct stat_exact *exact)
{
	struct perf_stat_config *config = exact->config;
	bool beside_counts = !quiet && fileno(config->output) == STDERR_FILENO;
	struct stat_schedule *schedule = exact->schedule;

	for (int i = 0; i < schedule->nr_events; i++) {
		pr_debug("run %d counts %s%s\n", schedule->events[i].run + 1,
			 evsel__name(schedule->events[i].evsel),
			 schedule->events[i].twin ? ", on an equal event's counter" : "");
	}

	/* JSON has no comments. */
	if (quiet || (beside_counts && config->json_output))
		return;

	fprintf(stderr, "%sExact counts take %d run%s of the command",
		beside_counts && config->csv_output ? "# " : "", schedule->nr_runs,
		schedule->nr_runs == 1 ? "" : "s");
	if (config->run_count > 1)
		fprintf(stderr, " for each of %d repeats, %d in all", config->run_count,
			exact->runs_in_all);
	fprintf(stderr, ".\n");
}

/* Plans the runs and says how many they are. Returns NULL after printing an error. */
struct stat_exact *stat_exact__new(struct perf_stat_config *config, struct target *target,
				   struct evlist *evlist, const char **argv, bool forever)
{
	struct stat_exact *exact;

	exact = zalloc(sizeof(*exact) + evlist__nr_entries(evlist) * sizeof(*exact->flaws));
	if (exact)
		exact->schedule = stat_schedule__new(evlist, config, target);

	if (!exact || !exact->schedule) {
		pr_err("Not enough memory to plan the runs.\n");
		free(exact);
		return NULL;
	}

	exact->config = config;
	exact->evlist = evlist;
	exact->runs_in_all = forever ? 0 : exact->schedule->nr_runs * config->run_count;
	exact->input_start = lseek(STDIN_FILENO, 0, SEEK_CUR);
	exact->input_is_stream = is_stream(STDIN_FILENO);

	for (; *argv && exact->runs_in_all != 1; argv++) {
		if (names_input_pipe(*argv)) {
			pr_err("--exact needs several runs, but only one can read the pipe in '%s'.\n",
			       *argv);
			stat_exact__delete(exact);
			return NULL;
		}
	}

	announce(exact);
	return exact;
}

void stat_exact__delete(struct stat_exact *exact)
{
	if (exact)
		free(exact->schedule);
	free(exact);
}

static struct stream_state input_state(struct stat_exact *exact)
{
	struct pollfd pollfd = { .fd = STDIN_FILENO, .events = POLLRDHUP };
	struct stream_state state = {};

	if (exact->input_is_stream) {
		state.closed = poll(&pollfd, 1, 0) > 0;
		ioctl(STDIN_FILENO, FIONREAD, &state.unread);
	}

	return state;
}

/*
 * Refusing every pipe would fail wherever a script's idle input is one. One that
 * was closed during the run may have been written to and drained before that.
 */
static bool input_was_read(struct stream_state before, struct stream_state after)
{
	return after.unread < before.unread || (!before.closed && after.closed && !after.unread);
}

static void fill_evlist(struct stat_exact *exact, bool whole, int run)
{
	struct perf_evlist *evlist = evlist__core(exact->evlist);

	INIT_LIST_HEAD(&evlist->entries);
	evlist->nr_entries = 0;

	for (int i = 0; i < exact->schedule->nr_events; i++) {
		struct scheduled_event *event = &exact->schedule->events[i];

		if (whole || (event->run == run && !event->twin)) {
			list_add_tail(&event->evsel->core.node, &evlist->entries);
			evlist->nr_entries++;
		}
	}
}

static void copy_counts(struct evsel *evsel, struct evsel *twin)
{
	struct xyarray *values = twin->counts->values;

	memcpy(evsel->counts->values->contents, values->contents,
	       values->entries * values->entry_size);
	evsel->counts->scaled = twin->counts->scaled;
	evsel->supported = twin->supported;
	evsel->err = twin->err;
	evsel->stats->any_corrected = twin->stats->any_corrected;
	evsel->stats->any_uncorrected = twin->stats->any_uncorrected;
}

static struct perf_counts_values total_times(struct evsel *evsel)
{
	struct perf_counts_values total = {};

	for (int cpu = 0; cpu < evsel__nr_cpus(evsel); cpu++) {
		for (int thread = 0; thread < perf_thread_map__nr(evsel->core.threads); thread++) {
			total.ena += perf_counts(evsel->counts, cpu, thread)->ena;
			total.run += perf_counts(evsel->counts, cpu, thread)->run;
		}
	}

	return total;
}

static bool is_for_one_kind_of_core(struct evsel *evsel)
{
	return evsel__is_hybrid(evsel) && perf_cpu_map__has_any_cpu(evsel->core.cpus);
}

/* An event that counted throughout shows that the command never left its kind of core. */
static bool ran_only_on_other_cores(struct stat_exact *exact, struct scheduled_event *event)
{
	for (int i = 0; i < exact->schedule->nr_events; i++) {
		struct evsel *other = exact->schedule->events[i].evsel;
		struct perf_counts_values times;

		if (exact->schedule->events[i].run != event->run ||
		    exact->schedule->events[i].twin || other->pmu == event->evsel->pmu ||
		    !other->supported || !is_for_one_kind_of_core(other))
			continue;

		times = total_times(other);
		if (times.ena && times.run >= times.ena)
			return true;
	}

	return false;
}

static enum flaw find_flaw(struct stat_exact *exact, struct scheduled_event *event)
{
	struct evsel *evsel = event->twin ?: event->evsel;
	struct perf_counts_values times = total_times(evsel);
	bool whole = evsel->supported && !evsel->err && times.run >= times.ena;

	if (!whole && !event->refused && event->second_in_group)
		return FLAW_SECOND_IN_GROUP;

	if (!whole && !event->refused && event->crowded &&
	    evsel__leader(evsel)->core.nr_members > 1)
		return FLAW_GROUP_TOO_LARGE;

	/* The default events, except for cycles, are wishes, of which few CPUs have all. */
	if (!evsel->supported && event->refused && event->evsel->default_metricgroup &&
	    event->evsel->skippable)
		return FLAW_NONE;

	if (!evsel->supported)
		return FLAW_UNSUPPORTED;

	if (!whole && is_for_one_kind_of_core(evsel))
		return !times.run && ran_only_on_other_cores(exact, event) ? FLAW_NONE :
									     FLAW_OTHER_CORES;

	if (!whole)
		return amd_erratum__wants_exact(evsel) ? FLAW_CORRECTION_TAKEN :
							 FLAW_COUNTERS_TAKEN;

	/* An idle cgroup has had no events. */
	if (!times.ena)
		return evsel->cgrp ? FLAW_NONE : FLAW_NEVER_ENABLED;

	if (!amd_erratum__may_be_high(evsel))
		return FLAW_NONE;

	if (amd_erratum__why_no_correction())
		return FLAW_NO_CORRECTION;

	return event->second_in_group ? FLAW_SECOND_IN_GROUP : FLAW_CORRECTION_TAKEN;
}

static void collect_run(struct stat_exact *exact, int run)
{
	for (int i = 0; i < exact->schedule->nr_events; i++) {
		struct scheduled_event *event = &exact->schedule->events[i];
		struct perf_counts_values times;

		if (event->run != run)
			continue;
		if (event->twin)
			copy_counts(event->evsel, event->twin);
		if (!exact->flaws[i])
			exact->flaws[i] = find_flaw(exact, event);

		/* It stays set, as the times are lost with the next repetition. */
		times = total_times(event->evsel);
		if (times.run < times.ena && !event->evsel->counts->scaled)
			event->evsel->counts->scaled = 1;
	}
}

/* These events print as "not counted". */
static void cancel_runs(struct stat_exact *exact, int first_run)
{
	for (int i = 0; i < exact->schedule->nr_events; i++) {
		if (exact->schedule->events[i].run >= first_run)
			exact->schedule->events[i].evsel->err = -ECANCELED;
	}
}

static int count_run(struct stat_exact *exact, int run, stat_run_t run_once, int argc,
		     const char **argv, int run_idx)
{
	struct perf_stat_config *config = exact->config;
	struct stats elapsed = *config->walltime_nsecs_stats;
	u64 table_entry = config->walltime_run ? config->walltime_run[run_idx] : 0;
	struct rusage usage = config->ru_data;
	struct stream_state input = input_state(exact);
	int status;

	if (exact->input_start >= 0)
		lseek(STDIN_FILENO, exact->input_start, SEEK_SET);

	exact->runs_begun++;
	fill_evlist(exact, /*whole=*/false, run);
	status = run_once(argc, argv, run_idx);
	fill_evlist(exact, /*whole=*/true, run);

	exact->input_used_up = input_was_read(input, input_state(exact));

	if (run) {
		*config->walltime_nsecs_stats = elapsed;
		config->ru_data = usage;
		if (config->walltime_run)
			config->walltime_run[run_idx] = table_entry;
	}

	return status;
}

/* Returns perf's status, and records the reason if it is not 0. */
static int judge_status(struct stat_exact *exact, int status)
{
	int signo = READ_ONCE(interrupt_signal);
	char *stop = exact->stop;

	if (signo) {
		scnprintf(stop, sizeof(exact->stop), "perf was interrupted");
		return -(SIGNAL_STATUS + signo);
	}

	if (!status)
		return 0;

	if (status == -1) {
		scnprintf(stop, sizeof(exact->stop),
			  "perf could not open the events or start the command");
		/* With -1, the counts of the earlier runs would not be printed. */
		return exact->runs_begun > 1 ? EXIT_FAILURE : status;
	}

	/* Those are the values of system(), whose low byte can be 0. */
	if (status > UINT8_MAX) {
		scnprintf(stop, sizeof(exact->stop), "the --pre or --post command failed");
		return status >> 8;
	}

	if (status < -SIGNAL_STATUS)
		scnprintf(stop, sizeof(exact->stop), "signal %d ended the command",
			  -status - SIGNAL_STATUS);
	else
		scnprintf(stop, sizeof(exact->stop), "it failed with status %d", abs(status));

	return status;
}

/* The text output says how many runs its means are of. CSV and JSON keep their fields. */
static void drop_repetition(struct stat_exact *exact, int run_idx, struct stats elapsed)
{
	struct perf_stat_config *config = exact->config;

	exact->repetition_dropped = run_idx;
	if (exact->repetition_dropped)
		*config->walltime_nsecs_stats = elapsed;
	if (!config->csv_output && !config->json_output)
		config->run_count = run_idx ?: 1;
}

/**
 * stat_exact__run - do every run once, and stop at the first that fails
 * @exact: the plan
 * @run_once: must not process the counts; that is left to the caller
 * @argc: for @run_once
 * @argv: for @run_once
 * @run_idx: the repetition of -r, for @run_once
 *
 * A run that failed was cut short, so its counts are left out. So is the whole
 * repetition if there are complete ones.
 *
 * Return: 0, or the status of the failure in the manner of @run_once.
 */
int stat_exact__run(struct stat_exact *exact, stat_run_t run_once, int argc, const char **argv,
		    int run_idx)
{
	struct stats elapsed = *exact->config->walltime_nsecs_stats;
	int status = 0, run = 0;

	while (!status && run < exact->schedule->nr_runs) {
		if (exact->input_used_up) {
			scnprintf(exact->stop, sizeof(exact->stop),
				  "standard input was read or closed; make it a file or /dev/null");
			status = EXIT_FAILURE;
			break;
		}

		if (!READ_ONCE(interrupt_signal))
			status = count_run(exact, run, run_once, argc, argv, run_idx);

		status = judge_status(exact, status);
		if (!status)
			collect_run(exact, run++);
	}

	if (status && exact->runs_in_all)
		drop_repetition(exact, run_idx, elapsed);

	if (!exact->repetition_dropped) {
		cancel_runs(exact, run);
		evlist__reset_aggr_stats(exact->evlist);
	}

	return status;
}

/* After stat_exact__run(): are there counts to process? */
bool stat_exact__has_new_counts(struct stat_exact *exact)
{
	return !exact->repetition_dropped;
}

bool stat_exact__all_exact(struct stat_exact *exact)
{
	for (int i = 0; i < exact->schedule->nr_events; i++) {
		if (exact->flaws[i])
			return false;
	}

	return true;
}

/* Metrics and cgroups open the same event several times. */
static bool named_already(struct stat_exact *exact, int i)
{
	struct scheduled_event *events = exact->schedule->events;

	for (int j = 0; j < i; j++) {
		if (exact->flaws[j] == exact->flaws[i] &&
		    !strcmp(evsel__name(events[j].evsel), evsel__name(events[i].evsel)))
			return true;
	}

	return false;
}

static void report_flaw(struct stat_exact *exact, enum flaw flaw)
{
	int named = 0;

	for (int i = 0; i < exact->schedule->nr_events; i++) {
		if (exact->flaws[i] == flaw && !named_already(exact, i))
			pr_err("%s%s", named++ ? ", " : "Not exact: ",
			       evsel__name(exact->schedule->events[i].evsel));
	}

	if (named)
		pr_err(": %s%s.\n", flaw_texts[flaw],
		       flaw == FLAW_NO_CORRECTION ? amd_erratum__why_no_correction() : "");
}

/* Says what went wrong, if anything, and returns the status for perf to exit with. */
int stat_exact__conclude(struct stat_exact *exact, int status)
{
	for (int flaw = FLAW_NONE + 1; flaw < NR_FLAWS; flaw++)
		report_flaw(exact, flaw);

	if (status && exact->runs_in_all)
		pr_err("Stopped at run %d of %d: %s.\n", exact->runs_begun, exact->runs_in_all,
		       exact->stop);
	else if (status)
		pr_err("Stopped at run %d: %s.\n", exact->runs_begun, exact->stop);

	if (status)
		return status;

	return stat_exact__all_exact(exact) ? 0 : EXIT_FAILURE;
}
