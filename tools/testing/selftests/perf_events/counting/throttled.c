// SPDX-License-Identifier: GPL-2.0
/* The counts and times of events that are throttled for most of each tick */
#define _GNU_SOURCE

#include <sys/ioctl.h>

#include "../../kselftest_harness.h"
#include "counter.h"

#define MAX_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_CPU_TIME	"/proc/sys/kernel/perf_cpu_time_max_percent"

/* Both periods ask for several times that rate. */
#define RATE		2000
#define CLOCK_PERIOD	100000
#define BRANCH_PERIOD	3000

#define RUN_NS		(200 * MS)

/* What happens to the event every so often, while it may be throttled */
enum meddling { NONE, READ, SLEEP, NEW_PERIOD };

FIXTURE(throttled) {
	long rate;
	long cpu_time;
};

FIXTURE_VARIANT(throttled) {
	enum meddling meddling;
};

FIXTURE_VARIANT_ADD(throttled, alone) { NONE };
FIXTURE_VARIANT_ADD(throttled, read) { READ };
FIXTURE_VARIANT_ADD(throttled, sleep) { SLEEP };
FIXTURE_VARIANT_ADD(throttled, new_period) { NEW_PERIOD };

/* The rate can be set only while there is a limit on CPU time. */
static bool set_limits(long rate, long cpu_time)
{
	return write_setting(MAX_CPU_TIME, 25) && write_setting(MAX_RATE, rate) &&
	       write_setting(MAX_CPU_TIME, cpu_time);
}

FIXTURE_SETUP(throttled)
{
	self->rate = read_setting(MAX_RATE);
	self->cpu_time = read_setting(MAX_CPU_TIME);
	if (!set_limits(RATE, self->cpu_time))
		SKIP(return, "needs root");
}

FIXTURE_TEARDOWN_PARENT(throttled)
{
	set_limits(self->rate, self->cpu_time);
}

static int open_sampler(struct perf_event_attr attr, __u64 period)
{
	attr.sample_period = period;
	return open_counter(attr, -1, -1);
}

/* The steps keep no time with any tick. */
static void work(enum meddling meddling, int sampler, __u64 period)
{
	for (long long end = now_ns() + RUN_NS; now_ns() < end;) {
		branch_often_until(now_ns() + 2718 * MS / 1000);

		if (meddling == READ)
			read_counter(sampler);
		else if (meddling == SLEEP)
			usleep(1);
		else if (meddling == NEW_PERIOD && ioctl(sampler, PERF_EVENT_IOC_PERIOD, &period))
			err(1, "PERF_EVENT_IOC_PERIOD");
	}
}

/* Sampling slows the work only while the event runs, so the estimate is a little low. */
static void check_counter(struct __test_metadata *_metadata, enum meddling meddling, bool member)
{
	int truth, sampler, fd;

	if (!can_count(user_branches()))
		SKIP(return, "needs a core PMU");

	truth = open_counter(user_branches(), -1, -1);
	sampler = open_sampler(user_branches(), BRANCH_PERIOD);
	fd = member ? open_counter(user_branches(), -1, sampler) : sampler;
	work(meddling, sampler, BRANCH_PERIOD);

	EXPECT_TRUE(is_near(scaled(read_counter(fd)), read_counter(truth).count, 8));
}

TEST_F(throttled, counter)
{
	check_counter(_metadata, variant->meddling, false);
}

TEST_F(throttled, counter_in_its_group)
{
	check_counter(_metadata, variant->meddling, true);
}

TEST_F(throttled, clocks)
{
	const __u64 clocks[] = { PERF_COUNT_SW_CPU_CLOCK, PERF_COUNT_SW_TASK_CLOCK };

	for (int i = 0; i < 2; i++) {
		long long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
		int sampler = open_sampler(software_event(clocks[i]), CLOCK_PERIOD);
		struct reading reading;

		work(variant->meddling, sampler, CLOCK_PERIOD);
		reading = read_counter(sampler);
		close(sampler);

		EXPECT_TRUE(is_near(reading.count, clock_ns(CLOCK_THREAD_CPUTIME_ID) - start, 2));
		EXPECT_EQ(reading.enabled, reading.running);
	}
}

TEST_F(throttled, clocks_in_its_group)
{
	long long start = clock_ns(CLOCK_THREAD_CPUTIME_ID);
	int sampler = open_sampler(software_event(PERF_COUNT_SW_CPU_CLOCK), CLOCK_PERIOD);
	int fds[] = {
		sampler,
		open_counter(software_event(PERF_COUNT_SW_CPU_CLOCK), -1, sampler),
		open_counter(software_event(PERF_COUNT_SW_TASK_CLOCK), -1, sampler),
	};

	work(variant->meddling, sampler, CLOCK_PERIOD);

	for (int i = 0; i < 3; i++) {
		EXPECT_TRUE(is_near(scaled(read_counter(fds[i])),
				    clock_ns(CLOCK_THREAD_CPUTIME_ID) - start, 2));
	}
}

TEST_HARNESS_MAIN
