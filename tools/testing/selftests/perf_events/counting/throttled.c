// SPDX-License-Identifier: GPL-2.0
/* The counts and times of events that are throttled for most of each tick */
#define _GNU_SOURCE

#include <sys/ioctl.h>

#include "../../kselftest_harness.h"
#include "counter.h"

#define MAX_RATE	"/proc/sys/kernel/perf_event_max_sample_rate"
#define MAX_CPU_TIME	"/proc/sys/kernel/perf_cpu_time_max_percent"
#define MSR_TYPE	"/sys/bus/event_source/devices/msr/type"

/* Samples come five times as often as the rate allows. */
#define RATE		2000
#define CLOCK_PERIOD	100000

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

static __u64 branches_per_clock_period(void)
{
	int fd = open_counter(user_branches(), -1, -1);
	struct reading reading;

	branch_often_until(now_ns() + 10 * MS);
	reading = read_counter(fd);
	close(fd);

	return reading.count * CLOCK_PERIOD / reading.running;
}

/* Samples take time only while the event runs, so its estimate is a few percent low. */
static void check_counter(struct __test_metadata *_metadata, enum meddling meddling, bool member)
{
	int truth, sampler, fd;
	__u64 period;

	if (!can_count(user_branches()))
		SKIP(return, "needs a core PMU");

	period = branches_per_clock_period();
	sampler = open_sampler(user_branches(), period);
	fd = member ? open_counter(user_branches(), -1, sampler) : sampler;
	truth = open_counter(user_branches(), -1, -1);
	work(meddling, sampler, period);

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
	for (int i = 0; i < 2; i++) {
		struct perf_event_attr attr = software_event(i ? PERF_COUNT_SW_TASK_CLOCK :
								 PERF_COUNT_SW_CPU_CLOCK);
		int sampler = open_sampler(attr, CLOCK_PERIOD);
		int truth = open_counter(attr, -1, -1);
		struct reading reading;

		work(variant->meddling, sampler, CLOCK_PERIOD);
		reading = read_counter(sampler);

		EXPECT_TRUE(is_near(reading.count, read_counter(truth).count, 2));
		EXPECT_EQ(reading.enabled, reading.running);
		close(sampler);
		close(truth);
	}
}

TEST_F(throttled, clocks_in_its_group)
{
	struct perf_event_attr attrs[] = {
		software_event(PERF_COUNT_SW_CPU_CLOCK),
		software_event(PERF_COUNT_SW_TASK_CLOCK),
		{ .type = read_setting(MSR_TYPE) },	/* The TSC */
	};
	int sampler = open_sampler(attrs[0], CLOCK_PERIOD);
	int nr = can_count(attrs[2]) ? 3 : 2;
	int member[3], truth[3];

	for (int i = 0; i < nr; i++) {
		member[i] = open_counter(attrs[i], -1, sampler);
		truth[i] = open_counter(attrs[i], -1, -1);
	}
	work(variant->meddling, sampler, CLOCK_PERIOD);

	EXPECT_TRUE(is_near(scaled(read_counter(sampler)), read_counter(truth[0]).count, 2));
	for (int i = 0; i < nr; i++) {
		EXPECT_TRUE(is_near(scaled(read_counter(member[i])), read_counter(truth[i]).count,
				    2));
	}
}

TEST_HARNESS_MAIN
