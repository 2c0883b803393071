// SPDX-License-Identifier: GPL-2.0
/*
 * The corrected counter has no overflow interrupt. The events here are
 * CPU-wide, or every context switch would reload them and hide a fault.
 *
 * Real counters take hours to wrap, so the wrap_* tests need an emulated PMU
 * that multiplies what a counter without an interrupt counts. They sleep for
 * hours, so the emulator should skip idle time.
 */
#include <time.h>

#include "retire.h"

/* A little more than the timer's period */
#define RELOAD_SECONDS	(30 * 60 + 1)
#define WRAP_TIMEOUT	(20 * RELOAD_SECONDS)

#define MIN_SCALE	_BITULL(16)
#define STEP		_BITULL(46)
#define STEPS_TO_WRAP	((1ULL << COUNTER_BITS) / STEP)

/* What one futile wait for an overflow interrupt takes */
#define OVERFLOW_WAIT_NS	50000

struct wrap {
	__u64 scale;
	int cycles;
	int instructions;
};

/* Cycles interrupt, so they are not scaled: they give the true count. */
static void open_wrap(struct __test_metadata *_metadata, struct wrap *wrap)
{
	wrap->scale = count_scale();
	if (wrap->scale < MIN_SCALE && kernel_has_workaround())
		SKIP(return, "needs an emulated PMU that scales its counts");
	ASSERT_GE(wrap->scale, MIN_SCALE);

	/* At this scale, the runner's helpers could wrap the counter just by starting. */
	sleep(1);

	wrap->cycles = open_event(CYCLES, CPU_WIDE);
	wrap->instructions = open_member(wrap->cycles, INSTRUCTIONS, CPU_WIDE);
	ASSERT_GE(wrap->instructions, 0);
	start_events();
}

static void advance(struct wrap *wrap)
{
	spin(STEP / wrap->scale & ~1UL);
}

TEST_F_TIMEOUT(retire, wrap_read, WRAP_TIMEOUT)
{
	struct wrap wrap = {};

	open_wrap(_metadata, &wrap);
	if (!wrap.instructions)
		return;

	for (int i = 0; i < 2 * STEPS_TO_WRAP + 1; i++) {
		advance(&wrap);
		sleep(RELOAD_SECONDS);
	}

	stop_events();
	EXPECT_GE(count_of(wrap.instructions), 2ULL << COUNTER_BITS);
	EXPECT_EQ(count_of(wrap.instructions), count_of(wrap.cycles) * wrap.scale);
}

TEST_F_TIMEOUT(retire, wrap_rdpmc, WRAP_TIMEOUT)
{
	struct perf_event_mmap_page *instructions, *cycles;
	struct wrap wrap = {};

	open_wrap(_metadata, &wrap);
	if (!wrap.instructions)
		return;

	/* Mapping late shows whether the timer left the offset usable. */
	sleep(RELOAD_SECONDS);
	instructions = map_event(wrap.instructions);
	cycles = map_event(wrap.cycles);
	ASSERT_TRUE(instructions && cycles);

	for (int i = 0; i < 2 * STEPS_TO_WRAP + 1; i++) {
		__u64 before, count;

		advance(&wrap);
		before = rdpmc_count(cycles);
		count = rdpmc_count(instructions);
		ASSERT_GE(count, before * wrap.scale);
		ASSERT_LE(count, rdpmc_count(cycles) * wrap.scale);
		sleep(RELOAD_SECONDS);
	}
}

/* Starting and stopping a task's event disables the PMU. */
static __s64 fastest_toggle_ns(int fd)
{
	__s64 fastest = INT64_MAX;

	for (int i = 0; i < 10; i++) {
		struct timespec start, end;
		__s64 ns;

		clock_gettime(CLOCK_MONOTONIC, &start);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		ioctl(fd, PERF_EVENT_IOC_DISABLE, 0);
		clock_gettime(CLOCK_MONOTONIC, &end);

		ns = (end.tv_sec - start.tv_sec) * 1000000000LL + end.tv_nsec - start.tv_nsec;
		fastest = ns < fastest ? ns : fastest;
	}

	return fastest;
}

TEST_F(retire, wrap_does_not_slow_disabling)
{
	__s64 below_zero, past_zero;
	struct wrap wrap = {};
	int fd;

	open_wrap(_metadata, &wrap);
	if (!wrap.instructions)
		return;

	ASSERT_NE(map_event(wrap.instructions), NULL);
	fd = open_event(CYCLES, 0);
	below_zero = fastest_toggle_ns(fd);

	/* Go round again if the timer reloaded the counter meanwhile. */
	do {
		while (signed_counter(PMC2) < 0)
			advance(&wrap);
		past_zero = fastest_toggle_ns(fd);
	} while (signed_counter(PMC2) < 0);

	EXPECT_LT(past_zero, below_zero + OVERFLOW_WAIT_NS / 2);
}

static __u64 symbol_address(const char *line_end)
{
	FILE *symbols = fopen("/proc/kallsyms", "r");
	__u64 address = 0;
	char line[512];

	while (symbols && !address && fgets(line, sizeof(line), symbols)) {
		if (strstr(line, line_end))
			address = strtoull(line, NULL, 16);
	}
	if (symbols)
		fclose(symbols);

	return address;
}

/* Count a tracepoint of the reload timer on this CPU. Returns -1 if there is none. */
static int watch_timer(const char *tracepoint)
{
	int fd = open_tracepoint(tracepoint);
	char filter[64];

	snprintf(filter, sizeof(filter), "function == %#llx",
		 symbol_address(" amd_retire_reload\n"));

	if (ioctl(fd, PERF_EVENT_IOC_SET_FILTER, filter))
		return -1;

	/* Until now it has counted every timer, the tick too. */
	return ioctl(fd, PERF_EVENT_IOC_RESET, 0) ? -1 : fd;
}

TEST_F_TIMEOUT(retire, timer_runs_only_for_a_corrected_event, WRAP_TIMEOUT)
{
	int expiries, fd;

	if (!emulated)
		SKIP(return, "sleeps for hours");

	/* An earlier test may have left it armed. */
	sleep(RELOAD_SECONDS);
	expiries = watch_timer("timer/hrtimer_expire_entry");
	if (expiries < 0)
		SKIP(return, "needs the timer tracepoints");

	fd = open_event(INSTRUCTIONS, CPU_WIDE | RUNNING);
	sleep(2 * RELOAD_SECONDS);
	EXPECT_EQ(count_of(expiries), 2);
	close(fd);

	/* Sampling, disabled, and uncorrected: it expires once more, and lapses. */
	ASSERT_GE(open_event(INSTRUCTIONS, SAMPLING | CPU_WIDE | RUNNING), 0);
	ASSERT_GE(open_event(INSTRUCTIONS, CPU_WIDE), 0);
	set_mode("off");
	ASSERT_GE(open_event(INSTRUCTIONS, CPU_WIDE | RUNNING), 0);
	sleep(2 * RELOAD_SECONDS);
	EXPECT_EQ(count_of(expiries), 3);
}

TEST_F_TIMEOUT(retire, timer_runs_on_a_cpu_that_was_offline, WRAP_TIMEOUT)
{
	int expiries;

	if (!emulated)
		SKIP(return, "sleeps for half an hour");
	if (!pin_to_cpu(1))
		SKIP(return, "cannot run on CPU 1");

	close(open_event(INSTRUCTIONS, RUNNING));
	if (write_file(CPU1_ONLINE, "0"))
		SKIP(return, "cannot take CPU 1 offline");
	ASSERT_EQ(write_file(CPU1_ONLINE, "1"), 0);
	ASSERT_TRUE(pin_to_cpu(1));

	expiries = watch_timer("timer/hrtimer_expire_entry");
	if (expiries < 0)
		SKIP(return, "needs the timer tracepoints");

	ASSERT_GE(open_event(INSTRUCTIONS, CPU_WIDE | RUNNING), 0);
	sleep(RELOAD_SECONDS);
	EXPECT_EQ(count_of(expiries), 1);
}

TEST_HARNESS_MAIN
