// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of the function profiler's records, for the states that a
 * running kernel reaches only by chance or after a long time.
 *
 * Included from ftrace.c. Each case has a profile of its own, of one page.
 */
#include <kunit/test.h>
#include <linux/smp.h>
#include <linux/workqueue.h>

#define TEST_IP		0x1000UL

static int profile_test_init(struct kunit *test)
{
	struct ftrace_profile_stat *stat = kunit_kzalloc(test, sizeof(*stat), GFP_KERNEL);

	KUNIT_ASSERT_NOT_NULL(test, stat);
	stat->hash = kunit_kcalloc(test, FTRACE_PROFILE_HASH_SIZE, sizeof(*stat->hash),
				   GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, stat->hash);
	stat->start = kunit_kzalloc(test, PAGE_SIZE, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, stat->start);
	stat->pages = stat->start;
	test->priv = stat;

	return 0;
}

static struct ftrace_profile_counts profile_test_counts(struct kunit *test, unsigned long ip)
{
	struct ftrace_profile *rec = ftrace_find_profiled_func(test->priv, ip);
	struct ftrace_profile_counts counts;

	KUNIT_ASSERT_NOT_NULL(test, rec);
	ftrace_profile_copy(rec, &counts);

	return counts;
}

static void profile_expect_dropped(struct kunit *test, long nested, long no_record)
{
	struct ftrace_profile_stat *stat = test->priv;

	KUNIT_EXPECT_EQ(test, local_read(&stat->dropped[FTRACE_PROFILE_NESTED]), nested);
	KUNIT_EXPECT_EQ(test, local_read(&stat->dropped[FTRACE_PROFILE_NO_RECORD]), no_record);
}

static void test_nesting_in_an_update(struct kunit *test)
{
	struct ftrace_profile_stat *stat = test->priv;
	struct ftrace_profile *rec;

	ftrace_profile_add_time(stat, TEST_IP, 10);
	rec = ftrace_find_profiled_func(stat, TEST_IP);
	KUNIT_ASSERT_NOT_NULL(test, rec);

	/* What an interrupt finds; only the same function's time is lost. */
	rec->updating = true;
	KUNIT_EXPECT_TRUE(test, ftrace_profile_add_hit(stat, TEST_IP));
	ftrace_profile_add_time(stat, TEST_IP, 200);
	ftrace_profile_add_time(stat, TEST_IP + 1, 3000);
	KUNIT_EXPECT_TRUE(test, rec->updating);
	rec->updating = false;

	ftrace_profile_add_time(stat, TEST_IP, 40000);
	KUNIT_EXPECT_EQ(test, profile_test_counts(test, TEST_IP).hits, 1);
	KUNIT_EXPECT_EQ(test, profile_test_counts(test, TEST_IP).times.total, 40010);
	KUNIT_EXPECT_EQ(test, profile_test_counts(test, TEST_IP + 1).times.total, 3000);
	profile_expect_dropped(test, 1, 0);
}

static void test_nesting_in_an_allocation(struct kunit *test)
{
	struct ftrace_profile_stat *stat = test->priv;

	atomic_inc(&stat->disabled);
	KUNIT_EXPECT_FALSE(test, ftrace_profile_add_hit(stat, TEST_IP));
	atomic_dec(&stat->disabled);

	KUNIT_EXPECT_TRUE(test, ftrace_profile_add_hit(stat, TEST_IP));
	KUNIT_EXPECT_EQ(test, profile_test_counts(test, TEST_IP).hits, 1);
	profile_expect_dropped(test, 1, 0);
}

static void test_no_free_record(struct kunit *test)
{
	const unsigned long extra_ip = TEST_IP + PROFILES_PER_PAGE;
	struct ftrace_profile_stat *stat = test->priv;

	for (unsigned long ip = TEST_IP; ip < extra_ip; ip++)
		KUNIT_EXPECT_TRUE(test, ftrace_profile_add_hit(stat, ip));
	profile_expect_dropped(test, 0, 0);

	KUNIT_EXPECT_FALSE(test, ftrace_profile_add_hit(stat, extra_ip));
	ftrace_profile_add_time(stat, extra_ip, 10);
	KUNIT_EXPECT_TRUE(test, ftrace_profile_add_hit(stat, TEST_IP));
	KUNIT_EXPECT_EQ(test, profile_test_counts(test, TEST_IP).hits, 2);
	profile_expect_dropped(test, 0, 2);

	ftrace_profile_reset(stat);
	KUNIT_EXPECT_TRUE(test, ftrace_profile_add_hit(stat, extra_ip));
	profile_expect_dropped(test, 0, 0);
}

static void test_hits_saturate(struct kunit *test)
{
	struct ftrace_profile_stat *stat = test->priv;
	struct ftrace_profile_counts counts;

	KUNIT_ASSERT_TRUE(test, ftrace_profile_add_hit(stat, TEST_IP));
	local_set(&ftrace_find_profiled_func(stat, TEST_IP)->counter,
		  FTRACE_PROFILE_MAX_COUNT - 1);
	KUNIT_EXPECT_FALSE(test, profile_test_counts(test, TEST_IP).hits_saturated);

	for (int i = 0; i < 100; i++) {
		ftrace_profile_add_hit(stat, TEST_IP);
		ftrace_profile_add_time(stat, TEST_IP, 1);
	}

	counts = profile_test_counts(test, TEST_IP);
	KUNIT_EXPECT_EQ(test, counts.hits, FTRACE_PROFILE_MAX_COUNT);
	KUNIT_EXPECT_TRUE(test, counts.hits_saturated);
	KUNIT_EXPECT_EQ(test, counts.times.total, 100);
}

static void test_large_row(struct kunit *test)
{
	static const char * const fields[] = {
		"5000000000 ", "259200000000.000 us", "129600000000.000 us",
		"33592320000000000000000.000000 us^2", "2 ", "183282077683.553 us",
		"0.000 us", "259200000000.000 us", "saturated\n",
	};
	struct ftrace_profile_row *row = kunit_kzalloc(test, sizeof(*row) + 1, GFP_KERNEL);
	struct seq_file m = { .size = PAGE_SIZE };
	const char *text;

	m.buf = kunit_kzalloc(test, m.size, GFP_KERNEL);
	KUNIT_ASSERT_NOT_NULL(test, row);
	KUNIT_ASSERT_NOT_NULL(test, m.buf);

	/* Three days are above 2^32 us, and this variance is above 2^64 ns^2. */
	row->counts.hits = 5000000000;
	running_stats_add(&row->counts.times, 0);
	running_stats_add(&row->counts.times, 3ULL * 86400 * NSEC_PER_SEC);
	running_stats_add(&row->counts.times, U64_MAX);
	ftrace_profile_show_row(&m, row, 0);

	text = m.buf;
	for (int i = 0; i < ARRAY_SIZE(fields); i++) {
		text = skip_spaces(text);
		KUNIT_ASSERT_TRUE_MSG(test, strstarts(text, fields[i]), "%s", m.buf);
		text += strlen(fields[i]);
	}
}

#define RACE_TIME	1000
#define RACE_NESTINGS	50

/* One CPU updates a record. Another copies it, and interrupts the first. */
struct profile_race {
	struct work_struct		work;
	struct ftrace_profile_stat	*stat;
	int				writer_cpu;
	u64				interrupts;
	u64				torn;
	bool				done;
};

static void profile_race_interrupt(void *data)
{
	struct profile_race *race = data;

	ftrace_profile_add_time(race->stat, TEST_IP, RACE_TIME);
	race->interrupts++;
}

/* Every sample is 0 or RACE_TIME, so the other fields imply the squares. */
static bool profile_race_is_whole(const struct running_stats *times)
{
	u64 slow = div_u64(times->total, RACE_TIME);
	u64 fast = running_stats_count(times) - slow;
	u64 above = RACE_TIME - times->pivot;

	return times->squares.lo == slow * above * above + fast * times->pivot * times->pivot;
}

static void profile_race_reader(struct work_struct *work)
{
	struct profile_race *race = container_of(work, struct profile_race, work);
	struct ftrace_profile *rec = ftrace_find_profiled_func(race->stat, TEST_IP);
	local_t *nested = &race->stat->dropped[FTRACE_PROFILE_NESTED];
	unsigned long deadline = jiffies + 60 * HZ;
	struct ftrace_profile_counts counts;

	while (local_read(nested) < RACE_NESTINGS && time_before(jiffies, deadline)) {
		ftrace_profile_copy(rec, &counts);
		race->torn += !profile_race_is_whole(&counts.times);
		smp_call_function_single(race->writer_cpu, profile_race_interrupt, race, true);
		cond_resched();
	}
	WRITE_ONCE(race->done, true);
}

static void test_races(struct kunit *test)
{
	struct profile_race race = { .stat = test->priv };
	struct ftrace_profile_counts counts;
	u64 updates, nested;

	if (num_online_cpus() < 2)
		kunit_skip(test, "needs two CPUs");

	KUNIT_ASSERT_TRUE(test, ftrace_profile_add_hit(race.stat, TEST_IP));
	INIT_WORK_ONSTACK(&race.work, profile_race_reader);

	migrate_disable();
	race.writer_cpu = smp_processor_id();
	schedule_work_on(cpumask_any_but(cpu_online_mask, race.writer_cpu), &race.work);
	for (updates = 0; !READ_ONCE(race.done); updates++) {
		preempt_disable();
		ftrace_profile_add_time(race.stat, TEST_IP, updates & 1 ? RACE_TIME : 0);
		preempt_enable();
		cond_resched();
	}
	migrate_enable();

	flush_work(&race.work);
	destroy_work_on_stack(&race.work);

	counts = profile_test_counts(test, TEST_IP);
	nested = local_read(&race.stat->dropped[FTRACE_PROFILE_NESTED]);
	KUNIT_EXPECT_EQ(test, nested, RACE_NESTINGS);
	KUNIT_EXPECT_EQ(test, running_stats_count(&counts.times) + nested,
			updates + race.interrupts);
	KUNIT_EXPECT_TRUE(test, profile_race_is_whole(&counts.times));
	KUNIT_EXPECT_EQ(test, race.torn, 0);
}

static struct kunit_case profile_test_cases[] = {
	KUNIT_CASE(test_nesting_in_an_update),
	KUNIT_CASE(test_nesting_in_an_allocation),
	KUNIT_CASE(test_no_free_record),
	KUNIT_CASE(test_hits_saturate),
	KUNIT_CASE(test_large_row),
	KUNIT_CASE_SLOW(test_races),
	{}
};

static struct kunit_suite profile_test_suite = {
	.name = "trace_function_profiler",
	.init = profile_test_init,
	.test_cases = profile_test_cases,
};

kunit_test_suite(profile_test_suite);
