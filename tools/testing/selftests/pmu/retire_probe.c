// SPDX-License-Identifier: GPL-2.0
/*
 * Measure erratum 1292: count a loop of LOCKed additions on a corrected and an
 * uncorrected counter at once, first alone, then while another CPU adds to the
 * same word. Both counters see the same interrupts, so those cancel out.
 */
#include <math.h>
#include <pthread.h>

#include "pmu.h"

#define DEFAULT_ROUNDS	30
#define MAX_ROUNDS	100000
#define LOOPS		1000000UL
#define NR_EVENTS	2

static const struct {
	const char *name;
	__u64 config;
	int per_loop;
} events[NR_EVENTS] = {
	{ "instructions", INSTRUCTIONS, 3 },
	{ "cond-branches", CONDITIONAL_BRANCHES, 1 },
};

static unsigned long shared_word;
static bool contending;

static void fail(const char *reason)
{
	fprintf(stderr, "retire_probe: %s\n", reason);
	exit(1);
}

static void lock_loop(void)
{
	unsigned long loops = LOOPS, addend = 1;

	asm volatile("1: lock xadd %1, %2; dec %0; jnz 1b"
		     : "+r" (loops), "+r" (addend), "+m" (shared_word) : : "cc");
}

static void *contend(void *cpu)
{
	if (!pin_to_cpu((long)cpu))
		fail("cannot run on the second CPU");

	__atomic_store_n(&contending, true, __ATOMIC_RELEASE);
	for (;;)
		lock_loop();

	return NULL;
}

static int open_both_ways(__u64 config, int *plain)
{
	int exact = open_event(config, EXACT | READ_GROUP | PINNED);

	if (exact == -EOPNOTSUPP)
		fail("under a hypervisor, needs the boot option amd_retire_erratum=auto");
	if (exact == -EACCES || exact == -EPERM)
		fail("needs root, or kernel.perf_event_paranoid at 2 or less");
	if (exact < 0)
		fail(strerror(-exact));

	*plain = open_member(exact, config, 0);
	if (*plain == -EINVAL)
		fail("strict mode allows no uncorrected count: write auto to " MODE_FILE);
	if (*plain < 0)
		fail(strerror(-*plain));

	return exact;
}

static void measure(int event, int rounds)
{
	double corrected = 0, mean = 0, squares = 0, min = INFINITY, max = -INFINITY;
	int plain, exact = open_both_ways(events[event].config, &plain);

	for (int n = 1; n <= rounds; n++) {
		struct group_reading reading;
		double excess, delta;

		ioctl(exact, PERF_EVENT_IOC_RESET, PERF_IOC_FLAG_GROUP);
		ioctl(exact, PERF_EVENT_IOC_ENABLE, 0);
		lock_loop();
		reading = read_group(exact);
		ioctl(exact, PERF_EVENT_IOC_DISABLE, 0);
		if (!reading.nr)
			fail("other pinned events have the counters");

		corrected += (double)reading.count[0] / rounds;
		excess = (__s64)(reading.count[1] - reading.count[0]);
		delta = excess - mean;
		mean += delta / n;
		squares += delta * (excess - mean);
		min = fmin(min, excess);
		max = fmax(max, excess);
	}

	printf("%-14s %-10s %8lu %11.1f %9.1f %8.1f %7.0f %7.0f\n", events[event].name,
	       contending ? "contended" : "alone", events[event].per_loop * LOOPS, corrected,
	       mean, sqrt(squares / (rounds - 1)), min, max);

	close(plain);
	close(exact);
}

static int parse_rounds(int argc, char **argv)
{
	char *end = "";
	long rounds = argc == 2 ? strtol(argv[1], &end, 10) : DEFAULT_ROUNDS;

	if (argc > 2 || *end || rounds < 2 || rounds > MAX_ROUNDS)
		fail("usage: retire_probe [ROUNDS], from 2 to 100000");

	return rounds;
}

int main(int argc, char **argv)
{
	int rounds = parse_rounds(argc, argv);
	long cpus[2], nr_cpus = 0;
	cpu_set_t allowed;
	pthread_t thread;
	int plain;

	if (!cpu_has_erratum())
		fail("needs an AMD CPU of family 19h, models 00h-0Fh");
	if (access(MODE_FILE, F_OK))
		fail("the kernel has no workaround for erratum 1292");

	if (sched_getaffinity(0, sizeof(allowed), &allowed))
		fail(strerror(errno));
	for (int cpu = 0; cpu < CPU_SETSIZE && nr_cpus < 2; cpu++) {
		if (CPU_ISSET(cpu, &allowed))
			cpus[nr_cpus++] = cpu;
	}
	if (nr_cpus < 2 || !pin_to_cpu(cpus[0]))
		fail("needs two CPUs");

	/* Say what is wrong before printing half a table. */
	close(open_both_ways(INSTRUCTIONS, &plain));
	close(plain);

	printf("CPUID %#x, CPUs %ld and %ld, %d rounds. Excess is uncorrected less corrected.\n",
	       amd_signature(), cpus[0], cpus[1], rounds);
	printf("%-14s %-10s %8s %11s %9s %8s %7s %7s\n", "event", "lock", "in loop", "corrected",
	       "excess", "stddev", "min", "max");

	for (int i = 0; i < NR_EVENTS; i++)
		measure(i, rounds);

	if (pthread_create(&thread, NULL, contend, (void *)cpus[1]))
		fail("cannot start a thread");
	while (!__atomic_load_n(&contending, __ATOMIC_ACQUIRE))
		sched_yield();

	for (int i = 0; i < NR_EVENTS; i++)
		measure(i, rounds);

	return 0;
}
