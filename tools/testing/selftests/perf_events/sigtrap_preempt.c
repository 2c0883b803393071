// SPDX-License-Identifier: GPL-2.0
/*
 * A thread gets its SIGTRAP even if it has just preempted a sibling that was
 * sending its own, and taken over that one's event in the context switch.
 *
 * The window is a few instructions wide, so the test preempts many times, at
 * random points. A correct kernel never fails it. A preemptible one with the
 * fault loses 24 to 65 signals in an emulator, so none with odds of about e^-24.
 */
#define _GNU_SOURCE

#include <signal.h>

#include "sampler_workloads.h"

#define NR_WAKEUPS	60000
#define SLEEP_NS	8000

static __thread int nr_signals;
static bool done;

static void count_signal(int sig)
{
	__atomic_add_fetch(&nr_signals, 1, __ATOMIC_RELAXED);
}

/* For both threads: the kernel warns of a signal that is lost at another address. */
static bool write_is_signalled(void)
{
	__atomic_store_n(&nr_signals, 0, __ATOMIC_SEQ_CST);
	__atomic_store_n(&watched_word, 1, __ATOMIC_SEQ_CST);
	return __atomic_load_n(&nr_signals, __ATOMIC_SEQ_CST);
}

static void *keep_writing(void *unused)
{
	while (!__atomic_load_n(&done, __ATOMIC_RELAXED))
		write_is_signalled();
	return NULL;
}

TEST(signal_survives_preempting_a_sibling)
{
	struct perf_event_attr attr = source_attr(_metadata, BREAKPOINT, 1);
	struct sched_param urgent = { .sched_priority = 1 };
	pthread_t sibling;
	int lost = 0;

#ifndef __x86_64__
	SKIP(return, "needs a breakpoint that traps after the write");
#endif
	attr.disabled = 0;
	attr.inherit = 1;
	attr.inherit_thread = 1;
	attr.remove_on_exec = 1;
	attr.sigtrap = 1;
	attr.exclude_hv = 1;

	stay_on_this_cpu(_metadata);
	ASSERT_NE(SIG_ERR, signal(SIGTRAP, count_signal));
	if (open_event(&attr, 0, -1) < 0)
		SKIP(return, "no breakpoint that sends SIGTRAP: %s", strerror(errno));
	ASSERT_EQ(0, pthread_create(&sibling, NULL, keep_writing, NULL));
	if (sched_setscheduler(0, SCHED_FIFO, &urgent))
		SKIP(return, "needs SCHED_FIFO: %s", strerror(errno));

	for (int i = 0; i < NR_WAKEUPS; i++) {
		struct timespec nap = { .tv_nsec = SLEEP_NS + rand() % SLEEP_NS };

		nanosleep(&nap, NULL);
		lost += !write_is_signalled();
	}
	__atomic_store_n(&done, true, __ATOMIC_RELAXED);
	ASSERT_EQ(0, pthread_join(sibling, NULL));
	EXPECT_EQ(0, lost);
}

TEST_HARNESS_MAIN
