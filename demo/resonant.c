// SPDX-License-Identifier: GPL-2.0
/* resonant threads|clock: workloads whose rhythm matches a sampling period. */
#define _GNU_SOURCE

#include <err.h>
#include <pthread.h>
#include <string.h>
#include <sys/mman.h>
#include <time.h>
#include <unistd.h>

#define ROUNDS		500
#define PAGE_BYTES	4096
#define LAP_NS		1000000L

struct thread {
	const char *name;
	long faults_per_turn;
	int in, out;
};

static void *take_turns(void *arg)
{
	struct thread *thread = arg;
	long size = thread->faults_per_turn * PAGE_BYTES;
	char *pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	char token;

	if (pages == MAP_FAILED)
		err(1, "mmap");
	pthread_setname_np(pthread_self(), thread->name);

	for (int round = 0; round < ROUNDS; round++) {
		if (read(thread->in, &token, 1) != 1)
			err(1, "read");
		for (long offset = 0; offset < size; offset += PAGE_BYTES)
			__atomic_load_n(pages + offset, __ATOMIC_RELAXED);
		madvise(pages, size, MADV_DONTNEED);
		if (write(thread->out, &token, 1) != 1)
			err(1, "write");
	}
	return NULL;
}

/* Two threads take 11 and 12 page faults in turn. */
static void threads(void)
{
	struct thread ping, pong;
	int there[2], back[2];
	pthread_t other;

	if (pipe(there) || pipe(back) || write(back[1], "", 1) != 1)
		err(1, "pipe");
	ping = (struct thread){ "ping", 11, back[0], there[1] };
	pong = (struct thread){ "pong", 12, there[0], back[1] };
	if (pthread_create(&other, NULL, take_turns, &pong))
		errx(1, "cannot start a thread");
	take_turns(&ping);
	pthread_join(other, NULL);
}

static long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

/* Inlined, so that the samples fall in its caller. */
static __always_inline void spin_until(long deadline)
{
	while (now() < deadline) {
		for (int i = 0; i < 1000; i++)
			asm volatile("");
	}
}

static __attribute__((noipa)) void short_part(long lap)
{
	spin_until(lap + LAP_NS * 3 / 10);
}

static __attribute__((noipa)) void long_part(long lap)
{
	spin_until(lap + LAP_NS);
}

/* Each millisecond is 30% short_part() and 70% long_part(). */
static void clock_loop(void)
{
	for (int round = 0; round < ROUNDS; round++) {
		long lap = now() / LAP_NS * LAP_NS;

		short_part(lap);
		long_part(lap);
	}
}

int main(int argc, char **argv)
{
	if (argc == 2 && !strcmp(argv[1], "threads"))
		threads();
	else if (argc == 2 && !strcmp(argv[1], "clock"))
		clock_loop();
	else
		errx(2, "usage: resonant threads|clock");
	return 0;
}
