/* SPDX-License-Identifier: GPL-2.0 */
/* What the sampling benchmarks share: events, their samples, and workloads. */
#include <err.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <time.h>
#include <unistd.h>

#define PAGE_BYTES	4096L
#define RING_BYTES	(256 * PAGE_BYTES)
#define MAX_FAULTS	512

/* The system's headers lack these bits of the word that follows read_format. */
#define FIXED		0ULL
#define RANDOM		(1ULL << 63)
#define PER_THREAD	(1ULL << 62)

struct event {
	int fd;
	struct perf_event_mmap_page *ring;
};

static inline bool kernel_is_patched(void)
{
	return !access("/sys/bus/event_source/devices/software/random_period", F_OK);
}

/* Samples the caller on CPU 0. The stock kernel gets a fixed period for any @mode. */
static inline struct event open_event(struct perf_event_attr attr, __u64 mode)
{
	struct event event;
	union {
		struct perf_event_attr attr;
		__u64 words[sizeof(attr) / sizeof(__u64)];
	} raw = { attr };

	raw.attr.size = sizeof(attr);
	if (kernel_is_patched())
		raw.words[__builtin_offsetof(struct perf_event_attr, read_format) / 8 + 1] |= mode;

	event.fd = syscall(__NR_perf_event_open, &raw, 0, 0, -1, 0);
	if (event.fd < 0)
		err(1, "perf_event_open");
	event.ring = mmap(NULL, PAGE_BYTES + RING_BYTES, PROT_READ, MAP_SHARED, event.fd, 0);
	if (event.ring == MAP_FAILED)
		err(1, "mmap");
	return event;
}

static inline void close_event(struct event event)
{
	munmap(event.ring, PAGE_BYTES + RING_BYTES);
	close(event.fd);
}

static inline __u64 bytes_written(struct event event)
{
	return __atomic_load_n(&event.ring->data_head, __ATOMIC_ACQUIRE);
}

static inline long now(void)
{
	struct timespec time;

	clock_gettime(CLOCK_MONOTONIC, &time);
	return time.tv_sec * 1000000000L + time.tv_nsec;
}

static inline void take_faults(int nr)
{
	static char pages[MAX_FAULTS][PAGE_BYTES] __attribute__((aligned(PAGE_BYTES)));

	for (int i = 0; i < nr; i++)
		__atomic_load_n(pages[i], __ATOMIC_RELAXED);
	madvise(pages, nr * PAGE_BYTES, MADV_DONTNEED);
}

static inline void spin(long laps)
{
	asm volatile("1: dec %0; jnz 1b" : "+r" (laps));
}

/* A second thread, which takes @faults page faults each time it has the turn. */
struct partner {
	int faults;
	int there[2], back[2];
	pthread_t thread;
};

static inline void *partner_main(void *arg)
{
	struct partner *partner = arg;
	char token;

	while (read(partner->there[0], &token, 1) == 1) {
		if (partner->faults)
			take_faults(partner->faults);
		if (write(partner->back[1], &token, 1) != 1)
			err(1, "write");
	}
	return NULL;
}

static inline void start_partner(struct partner *partner)
{
	if (pipe(partner->there) || pipe(partner->back) ||
	    pthread_create(&partner->thread, NULL, partner_main, partner))
		errx(1, "cannot start a thread");
}

/* Two context switches */
static inline void give_turn(struct partner *partner)
{
	char token = 0;

	if (write(partner->there[1], &token, 1) != 1 || read(partner->back[0], &token, 1) != 1)
		err(1, "pipe");
}

static inline void stop_partner(struct partner *partner)
{
	close(partner->there[1]);
	pthread_join(partner->thread, NULL);
	close(partner->there[0]);
	close(partner->back[0]);
	close(partner->back[1]);
}
