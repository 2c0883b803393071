// SPDX-License-Identifier: GPL-2.0
/* What children add to the count and the times of an inherited event */
#define _GNU_SOURCE

#include <sys/mman.h>

#include "../../kselftest_harness.h"
#include "counter.h"

#define CHILDREN	4
#define CHILD_NS	(25 * MS)
#define FAULTS		1000

static int open_inherited(struct perf_event_attr attr, int cpu)
{
	attr.inherit = 1;
	return open_counter(attr, cpu, -1);
}

static void use_cpu_time(long long ns)
{
	long long end = clock_ns(CLOCK_THREAD_CPUTIME_ID) + ns;

	while (clock_ns(CLOCK_THREAD_CPUTIME_ID) < end)
		branch_seldom_until(now_ns() + MS / 10);
}

static void take_faults(void)
{
	size_t size = FAULTS * getpagesize();
	char *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (pages == MAP_FAILED)
		err(1, "mmap");
	madvise(pages, size, MADV_NOHUGEPAGE);
	for (size_t offset = 0; offset < size; offset += getpagesize())
		__atomic_store_n(&pages[offset], 1, __ATOMIC_RELAXED);
}

static void run_children(bool exec)
{
	keep_own_context();
	for (int i = 0; i < CHILDREN; i++) {
		pid_t child = fork_or_die();

		if (!child) {
			move_to_cpu(1);
			use_cpu_time(CHILD_NS);
			_exit(exec && execlp("true", "true", NULL));
		}
		reap(child);
	}
}

FIXTURE(inherit) {};

FIXTURE_SETUP(inherit)
{
	if (!can_count(software_event(PERF_COUNT_SW_DUMMY)) || !move_to_cpu(1) || !move_to_cpu(0))
		SKIP(return, "needs perf events, and CPUs 0 and 1");
}

FIXTURE_TEARDOWN(inherit)
{
}

TEST_F(inherit, time_enabled_of_a_child_that_exits_while_not_counted)
{
	int fd = open_inherited(software_event(PERF_COUNT_SW_PAGE_FAULTS), 0);

	run_children(false);
	EXPECT_TRUE(is_near(read_counter(fd).enabled, CHILDREN * CHILD_NS, 10));
}

TEST_F(inherit, count_of_a_child_that_removes_the_event_on_exec)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_TASK_CLOCK);
	struct reading reading;
	int fd;

	attr.remove_on_exec = 1;
	fd = open_inherited(attr, -1);
	run_children(true);

	reading = read_counter(fd);
	EXPECT_TRUE(is_near(reading.count, CHILDREN * CHILD_NS, 10));
	EXPECT_TRUE(is_near(reading.running, CHILDREN * CHILD_NS, 10));
}

/* The pinned event is inherited first, so the child has the two the other way round. */
TEST_F(inherit, per_task_counts_stay_with_their_event)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	int faults, nothing;
	pid_t child;

	attr.inherit_stat = 1;
	faults = open_inherited(attr, -1);
	attr.config = PERF_COUNT_SW_DUMMY;
	attr.pinned = 1;
	nothing = open_inherited(attr, -1);

	take_faults();
	child = fork_or_die();
	if (!child)
		_exit(0);
	reap(child);

	EXPECT_EQ(0, read_counter(nothing).count);
	EXPECT_TRUE(is_near(read_counter(faults).count, FAULTS, 10));
}

TEST_F(inherit, exit_writes_the_count_of_the_child_as_stock)
{
	struct perf_event_attr attr = software_event(PERF_COUNT_SW_PAGE_FAULTS);
	struct perf_event_mmap_page *ring;
	struct {
		struct perf_event_header header;
		__u32 pid, tid;
		struct reading reading;
	} *record;
	pid_t child;

	attr.inherit_stat = 1;
	ring = mmap(NULL, 2 * getpagesize(), PROT_READ, MAP_SHARED, open_inherited(attr, 1), 0);
	ASSERT_NE(MAP_FAILED, ring);
	keep_own_context();

	child = fork_or_die();
	if (!child) {
		move_to_cpu(1);
		take_faults();
		_exit(0);
	}
	reap(child);

	record = (void *)ring + ring->data_offset;
	ASSERT_EQ(sizeof(*record), ring->data_head);
	EXPECT_EQ(PERF_RECORD_READ, record->header.type);
	EXPECT_EQ(child, record->tid);
	EXPECT_TRUE(is_near(record->reading.count, FAULTS, 10));
}

TEST_HARNESS_MAIN
