// SPDX-License-Identifier: GPL-2.0
/*
 * amd-switch MACHINE LIMIT: the cost of a context switch with counters on. Two
 * processes on one CPU pass a byte back and forth, each with its own events.
 * Under --icount a nanosecond is an instruction; the cheapest batch is the one
 * that no interrupt disturbed.
 */
#define _GNU_SOURCE
#include <err.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <linux/perf_event.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The emulated PMU counts the accesses to its own registers here. */
#define MSR_PMU_ACCESSES	0xc001020f

#define BATCHES		50
#define ROUND_TRIPS	20
#define SWITCHES	(2 * ROUND_TRIPS)

#define FLOPS		0x03
#define CYCLES		0x76
#define INSNS		0xc0
#define BRANCHES	0xc2
#define MISSES		0xc3

/* Bits beside an event's number, for what is not in attr.config */
#define SAMPLED		(1ULL << 60)
#define PINNED		(1ULL << 61)
#define EXACT		(1ULL << 62)
#define INHERITED	(1ULL << 63)
#define ATTR_BITS	(SAMPLED | PINNED | EXACT | INHERITED)

#define SIX		{ MISSES, BRANCHES, CYCLES, INSNS, 0xa9, 0x964 }
#define SIX_RETIRE	{ 0xc8, 0xd1, 0xc4, MISSES, BRANCHES, INSNS }
#define SIX_SAMPLED	{ [0 ... 5] = INSNS | SAMPLED }
#define ALL_EXACT	{ [0 ... 12] = INSNS | EXACT }
#define FOUR		{ BRANCHES, MISSES, 0xc4, 0xd1 }
#define FIVE		{ BRANCHES, MISSES, 0xc4, 0xd1, 0xc8 }

/* Each name is of task A's events, task B's, and the CPU's. */
static const struct scenario {
	const char *name;
	uint64_t a[14], b[14], cpu[7];
	/* The events of A and B are those of their cgroups. */
	bool by_cgroup;
	/* In place of LIMIT */
	const char *limit;
} scenarios[] = {
	{ "1, the same, none", { INSNS }, { INSNS } },
	{ "6, the same, none", SIX, SIX },
	{ "1, inherited, 5", { INSNS | INHERITED }, {}, FIVE },
	{ "6 that sample, the same, none", SIX_SAMPLED, SIX_SAMPLED },
	{ "6 retire, the same, none", SIX_RETIRE, SIX_RETIRE },
	{ "2, the same, 1 that outranks", { CYCLES, INSNS }, { CYCLES, INSNS }, { INSNS } },
	{ "2, the same, 1", { CYCLES, INSNS }, { CYCLES, INSNS }, { BRANCHES } },
	{ "instructions, cycles, 1", { INSNS }, { CYCLES }, { BRANCHES } },
	{ "instructions, cycles, 4", { INSNS }, { CYCLES }, FOUR },
	{ "instructions, cycles, 5", { INSNS }, { CYCLES }, FIVE },
	{ "instructions, branches, 5", { INSNS }, { BRANCHES }, FIVE },
	{ "branches, cycles, 5 that outrank", { BRANCHES }, { CYCLES }, FIVE },
	{ "instructions, a pair, 4", { INSNS }, { FLOPS }, FOUR },
	{ "instructions, sampling, 4", { INSNS }, { INSNS | SAMPLED }, FOUR },
	{ "instructions, sampling, 5", { INSNS }, { INSNS | SAMPLED }, FIVE },
	{ "exact=1, cycles, 4", { BRANCHES | EXACT }, { CYCLES }, FOUR },
	{ "pinned, pinned, 4", { INSNS | PINNED }, { CYCLES | PINNED }, FOUR },
	{ "cgroup, cgroup, 4", { INSNS }, { CYCLES }, FOUR, .by_cgroup = true },
	{ "instructions, none, 1", { INSNS }, {}, { BRANCHES } },
	{ "instructions, none, 5", { INSNS }, {}, FIVE },
	{ "none, none, 4", {}, {}, FOUR },
	/* These multiplex, so on any CPU they also pay for the shuffled rotation. */
	{ "13 exact=1, the same, none", ALL_EXACT, ALL_EXACT, .limit = "1.05" },
	{ "instructions, cycles, 6", { INSNS }, { CYCLES }, SIX_RETIRE, .limit = "1.05" },
	{ "2, the same, 5", { INSNS, CYCLES }, { INSNS, CYCLES }, FIVE, .limit = "1.05" },
	/* A must have PMC2 and B must not, in a full PMU: each switch moves an event. */
	{ "exact=1, sampling, 5", { INSNS | EXACT }, { INSNS | SAMPLED }, FIVE, .limit = "-" },
	{ "instructions, sampling, 5 cycles", { INSNS }, { INSNS | SAMPLED },
	  { [0 ... 4] = CYCLES }, .limit = "-" },
};

/* Open the events that have INHERITED as in @inherited. */
static void open_events(const uint64_t *events, uint64_t inherited, int pid, int cpu, int flags)
{
	for (; *events; events++) {
		struct perf_event_attr attr = {
			.size		= sizeof(attr),
			.type		= PERF_TYPE_RAW,
			.config		= *events & ~ATTR_BITS,
			.config1	= !!(*events & EXACT),
			.sample_period	= *events & SAMPLED ? 1000000000 : 0,
			.pinned		= !!(*events & PINNED),
			.inherit	= !!inherited,
		};

		if ((*events & INHERITED) == inherited &&
		    syscall(SYS_perf_event_open, &attr, pid, cpu, -1, flags) < 0)
			err(1, "perf_event_open");
	}
}

/* Returns the cgroup's directory. */
static int enter_cgroup(const char *path)
{
	int dir, procs;

	mkdir(path, 0755);
	dir = open(path, O_RDONLY);
	procs = openat(dir, "cgroup.procs", O_WRONLY);
	if (write(procs, "0", 1) != 1)
		err(1, "%s", path);

	return dir;
}

static void open_own_events(const struct scenario *scenario, bool is_a)
{
	const uint64_t *events = is_a ? scenario->a : scenario->b;

	if (scenario->by_cgroup)
		open_events(events, 0, enter_cgroup(is_a ? "/sys/fs/cgroup/a" : "/sys/fs/cgroup/b"),
			    0, PERF_FLAG_PID_CGROUP);
	else
		open_events(events, 0, 0, -1, 0);
}

static uint64_t now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000ULL + time.tv_nsec;
}

static uint64_t pmu_accesses(int msr)
{
	uint64_t count;

	if (pread(msr, &count, sizeof(count), MSR_PMU_ACCESSES) < 0)
		err(1, "the emulated PMU's access count");
	return count;
}

static uint64_t min(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static void measure(const struct scenario *scenario, const char *machine, const char *limit)
{
	uint64_t instructions = UINT64_MAX, accesses = UINT64_MAX;
	int msr = open("/dev/cpu/0/msr", O_RDONLY);
	int ping[2], pong[2];
	char byte = 0;
	pid_t partner;

	if (pipe(ping) || pipe(pong))
		err(1, "pipe");
	open_events(scenario->cpu, 0, -1, 0, 0);
	open_events(scenario->a, INHERITED, 0, -1, 0);

	partner = fork();
	if (partner < 0)
		err(1, "fork");
	open_own_events(scenario, partner);

	if (!partner) {
		close(ping[1]);
		while (read(ping[0], &byte, 1) == 1 && write(pong[1], &byte, 1) == 1)
			;
		_exit(0);
	}

	close(pong[1]);
	for (int batch = 0; batch < BATCHES; batch++) {
		uint64_t accesses_before = pmu_accesses(msr), start = now();

		for (int i = 0; i < ROUND_TRIPS; i++) {
			if (write(ping[1], &byte, 1) != 1 || read(pong[0], &byte, 1) != 1)
				errx(1, "the partner died");
		}

		instructions = min(instructions, now() - start);
		accesses = min(accesses, pmu_accesses(msr) - accesses_before);
	}

	close(ping[1]);
	wait(NULL);
	printf("%s, %s: instructions per switch\t%.0f\t%s\n", machine, scenario->name,
	       (double)instructions / SWITCHES, limit);
	printf("%s, %s: PMU accesses per switch\t%.1f\t%s\n", machine, scenario->name,
	       (double)accesses / SWITCHES, limit);
}

int main(int argc, char **argv)
{
	const struct sched_param fifo = { .sched_priority = 1 };
	cpu_set_t cpu0;
	int status;

	if (argc != 3)
		errx(2, "usage: amd-switch MACHINE LIMIT");

	CPU_ZERO(&cpu0);
	CPU_SET(0, &cpu0);
	if (sched_setaffinity(0, sizeof(cpu0), &cpu0))
		err(1, "CPU 0");

	/* The fair class picks a task at a cost that differs from boot to boot. */
	if (sched_setscheduler(0, SCHED_FIFO, &fifo))
		err(1, "SCHED_FIFO");

	/* A process for each, so that its events end with it. */
	for (size_t i = 0; i < sizeof(scenarios) / sizeof(*scenarios); i++) {
		if (!fork()) {
			measure(&scenarios[i], argv[1], scenarios[i].limit ?: argv[2]);
			return 0;
		}
		if (wait(&status) < 0 || status)
			return 1;
	}

	return 0;
}
