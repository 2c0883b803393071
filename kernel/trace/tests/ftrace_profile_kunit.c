// SPDX-License-Identifier: GPL-2.0
/*
 * KUnit tests of the function profiler's records, for the states that a
 * running kernel reaches only by chance or after a long time.
 *
 * Included from ftrace.c. Each case has a profile of its own, of one page.
 */
#include <kunit/test.h>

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

static struct kunit_case profile_test_cases[] = {
	KUNIT_CASE(test_nesting_in_an_update),
	KUNIT_CASE(test_nesting_in_an_allocation),
	KUNIT_CASE(test_no_free_record),
	KUNIT_CASE(test_hits_saturate),
	{}
};

static struct kunit_suite profile_test_suite = {
	.name = "trace_function_profiler",
	.init = profile_test_init,
	.test_cases = profile_test_cases,
};

kunit_test_suite(profile_test_suite);
