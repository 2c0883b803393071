// SPDX-License-Identifier: GPL-2.0
/*
 * Two processes open, close, enable and disable events, fork, migrate and change
 * the mode at random. Each exact=1 event counts instructions in a group with
 * cycles, which on an emulated PMU are the same number however the group was
 * multiplexed. SEED in the environment picks another sequence.
 */
#include <sys/wait.h>

#include "retire.h"

#define NR_WORKERS	2
#define NR_OPERATIONS	6000
#define NR_SLOTS	6
#define NR_READS	5
#define TAINT_WARN	_BITUL(9)

struct slot {
	int fd;
	/* The exact=1 member of fd's group, or -1 */
	int exact;
};

struct worker {
	struct __test_metadata *metadata;
	struct slot slots[NR_SLOTS];
	int nr_checked;
};

static bool one_in(int n)
{
	return !(random() % n);
}

static void check_slot(struct worker *worker, struct slot *slot)
{
	struct __test_metadata *_metadata = worker->metadata;
	struct group_reading reading;

	if (slot->exact < 0)
		return;

	/*
	 * A group that runs on another CPU can have one count updated after it
	 * was read there, by an NMI or a move. Lost events stay lost.
	 */
	for (int i = 0; i < NR_READS; i++) {
		reading = read_group(slot->fd);
		if (reading.count[1] == reading.count[0])
			break;
	}

	worker->nr_checked += reading.count[0] > 0;
	if (emulated)
		ASSERT_EQ(reading.count[1], reading.count[0]);
}

static void close_slot(struct worker *worker, struct slot *slot)
{
	check_slot(worker, slot);
	close(slot->exact);
	close(slot->fd);
	*slot = (struct slot) { -1, -1 };
}

static void open_slot(struct worker *worker, struct slot *slot)
{
	static const __u64 configs[] = { INSTRUCTIONS, BRANCHES, BRANCH_MISSES, CYCLES, FLOPS };
	struct __test_metadata *_metadata = worker->metadata;
	int scope = one_in(4) ? CPU_WIDE : one_in(2) ? INHERIT : 0;
	int flags = scope;

	flags |= one_in(8) ? PINNED : 0;
	flags |= one_in(4) ? 0 : RUNNING;

	if (one_in(3)) {
		/* Started last, so that both count the same window. */
		slot->fd = open_event(CYCLES, (flags & ~RUNNING) | READ_GROUP);
		slot->exact = open_member(slot->fd, INSTRUCTIONS, scope | EXACT);
		ASSERT_GE(slot->exact, 0);
		if (flags & RUNNING)
			ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, 0);
		return;
	}

	flags |= one_in(3) ? SAMPLING : 0;
	slot->fd = open_event(configs[random() % ARRAY_SIZE(configs)], flags);
	ASSERT_GE(slot->fd, 0);
}

static void fork_child(struct __test_metadata *_metadata)
{
	pid_t pid = fork();

	if (!pid) {
		spin(10000);
		_exit(0);
	}

	ASSERT_GT(pid, 0);
	ASSERT_EQ(waitpid(pid, NULL, 0), pid);
}

static void operate(struct worker *worker)
{
	static const char * const modes[] = { "auto", "strict", "off" };
	struct slot *slot = &worker->slots[random() % NR_SLOTS];

	switch (random() % 16) {
	case 0:
		fork_child(worker->metadata);
		break;
	case 1:
		pin_to_cpu(random() % NR_WORKERS);
		break;
	case 2 ... 3:
		set_mode(modes[random() % ARRAY_SIZE(modes)]);
		break;
	case 4 ... 6:
		ioctl(slot->fd, PERF_EVENT_IOC_ENABLE, 0);
		break;
	case 7 ... 8:
		ioctl(slot->fd, PERF_EVENT_IOC_DISABLE, 0);
		break;
	default:
		if (slot->fd < 0)
			open_slot(worker, slot);
		else
			close_slot(worker, slot);
	}

	spin(2 + 2 * (random() % 10000));
	check_slot(worker, slot);
}

static void work(struct __test_metadata *_metadata, int cpu, int seed)
{
	struct worker worker = { .metadata = _metadata };

	srandom(seed);
	pin_to_cpu(cpu);
	for (int i = 0; i < NR_SLOTS; i++)
		worker.slots[i] = (struct slot) { -1, -1 };

	for (int i = 0; i < NR_OPERATIONS; i++)
		operate(&worker);

	for (int i = 0; i < NR_SLOTS; i++)
		close_slot(&worker, &worker.slots[i]);

	TH_LOG("seed %d: %d operations, %d exact counts read", seed, NR_OPERATIONS,
	       worker.nr_checked);
	ASSERT_GT(worker.nr_checked, NR_OPERATIONS / 50);
}

static bool kernel_has_warned(void)
{
	return atoi(read_file("/proc/sys/kernel/tainted")) & TAINT_WARN;
}

TEST_F_TIMEOUT(retire, stress, 280)
{
	int seed = getenv("SEED") ? atoi(getenv("SEED")) : 1292;
	bool had_warned = kernel_has_warned();
	int status;

	if (!pin_to_cpu(1))
		SKIP(return, "cannot run on CPU 1");

	for (int cpu = 0; cpu < NR_WORKERS; cpu++) {
		pid_t pid = fork();

		ASSERT_GE(pid, 0);
		if (!pid) {
			work(_metadata, cpu, seed + cpu);
			_exit(0);
		}
	}

	while (wait(&status) > 0)
		EXPECT_EQ(status, 0);

	ASSERT_EQ(kernel_has_warned(), had_warned);
	if (!emulated && __test_passed(_metadata))
		SKIP(return, "no warning, but comparing counts needs an emulated PMU");
}

TEST_HARNESS_MAIN
