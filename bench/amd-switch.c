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
#include <stdint.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <sys/wait.h>

/* The emulated PMU counts the accesses to its own registers here. */
#define MSR_PMU_ACCESSES	0xc001020f

#define BATCHES		50
#define ROUND_TRIPS	20
#define SWITCHES	(2 * ROUND_TRIPS)

static const struct scenario {
	const char *name;
	uint64_t task_events[7];
	uint64_t cpu_event;
} scenarios[] = {
	{ "1 event", { 0xc0 } },
	{ "6 events", { 0xc3, 0xc2, 0x76, 0xc0, 0xa9, 0x964 } },
	{ "2, outranked by 1 CPU-wide", { 0x76, 0xc0 }, 0xc0 },
	{ "2, outranking 1 CPU-wide", { 0x76, 0xc0 }, 0xc2 },
};

static void open_event(uint64_t config, int pid, int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr), .type = PERF_TYPE_RAW, .config = config,
	};

	if (syscall(SYS_perf_event_open, &attr, pid, cpu, -1, 0) < 0)
		err(1, "perf_event_open");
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
	if (scenario->cpu_event)
		open_event(scenario->cpu_event, -1, 0);

	partner = fork();
	if (partner < 0)
		err(1, "fork");
	for (const uint64_t *event = scenario->task_events; *event; event++)
		open_event(*event, 0, -1);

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
			measure(&scenarios[i], argv[1], argv[2]);
			return 0;
		}
		if (wait(&status) < 0 || status)
			return 1;
	}

	return 0;
}
