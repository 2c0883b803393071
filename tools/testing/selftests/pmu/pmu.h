/* SPDX-License-Identifier: GPL-2.0 */
/* Opening and reading events of the AMD core PMU, and a loop of known length */
#ifndef SELFTESTS_PMU_H
#define SELFTESTS_PMU_H

#include <cpuid.h>
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <linux/const.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>

#define PMU_DIR			"/sys/bus/event_source/devices/cpu/"
#define MODE_FILE		PMU_DIR "retire_erratum"

#define NR_COUNTERS		6
#define COUNTER_BITS		48
#define MSR_PERF_CTL0		0xc0010200

#define FLOPS			0x03
#define CYCLES			0x76
#define INSTRUCTIONS		0xc0
#define BRANCHES		0xc2
#define BRANCH_MISSES		0xc3
#define CONDITIONAL_BRANCHES	0xd1

#define SAMPLE_PERIOD		100000

enum event_flags {
	EXACT		= 1 << 0,
	SAMPLING	= 1 << 1,
	PINNED		= 1 << 2,
	INHERIT		= 1 << 3,
	/* Count every task on the caller's CPU. */
	CPU_WIDE	= 1 << 4,
	/* Start at once. Other events count only inside run_loop(). */
	RUNNING		= 1 << 5,
	/* read() gives every member's count. */
	READ_GROUP	= 1 << 6,
};

struct reading {
	__u64 count;
	__u64 enabled;
	__u64 running;
};

struct group_reading {
	__u64 nr;
	__u64 count[NR_COUNTERS];
};

static inline struct perf_event_attr event_attr(__u64 config, int flags)
{
	return (struct perf_event_attr) {
		.size		= sizeof(struct perf_event_attr),
		.type		= PERF_TYPE_RAW,
		.config		= config,
		.config1	= !!(flags & EXACT),
		.sample_period	= flags & SAMPLING ? SAMPLE_PERIOD : 0,
		.read_format	= flags & READ_GROUP ? PERF_FORMAT_GROUP :
				  PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.disabled	= !(flags & RUNNING),
		.pinned		= !!(flags & PINNED),
		.inherit	= !!(flags & INHERIT),
		.exclude_kernel	= 1,
	};
}

/* These return a descriptor or a negative error number. */
static inline int open_attr(struct perf_event_attr *attr, int flags, int leader)
{
	int fd = syscall(__NR_perf_event_open, attr, flags & CPU_WIDE ? -1 : 0,
			 flags & CPU_WIDE ? sched_getcpu() : -1, leader, 0);

	return fd < 0 ? -errno : fd;
}

static inline int open_event(__u64 config, int flags)
{
	struct perf_event_attr attr = event_attr(config, flags);

	return open_attr(&attr, flags, -1);
}

/* A member starts and stops with its leader. */
static inline int open_member(int leader, __u64 config, int flags)
{
	struct perf_event_attr attr = event_attr(config, flags | RUNNING);

	return leader < 0 ? -EBADF : open_attr(&attr, flags, leader);
}

/* All zeros if the event is not open or is in the error state */
static inline struct reading read_event(int fd)
{
	struct reading reading;

	if (read(fd, &reading, sizeof(reading)) != sizeof(reading))
		return (struct reading) {};

	return reading;
}

static inline struct group_reading read_group(int fd)
{
	struct group_reading reading = {};

	return read(fd, &reading, sizeof(reading)) > 0 ? reading : (struct group_reading) {};
}

static inline __u64 count_of(int fd)
{
	return read_event(fd).count;
}

static inline bool never_multiplexed(int fd)
{
	struct reading reading = read_event(fd);

	return reading.running && reading.running == reading.enabled;
}

static inline struct perf_event_mmap_page *map_event(int fd)
{
	void *page = mmap(NULL, getpagesize(), PROT_READ, MAP_SHARED, fd, 0);

	return page == MAP_FAILED ? NULL : page;
}

/* The counter that the event is on now, or -1 */
static inline int counter_of(int fd)
{
	struct perf_event_mmap_page *page = map_event(fd);
	int counter;

	if (!page)
		return -1;

	counter = page->index - 1;
	munmap(page, getpagesize());
	return counter;
}

static inline __s64 signed_counter(int counter)
{
	return (__s64)(__builtin_ia32_rdpmc(counter) << (64 - COUNTER_BITS)) >> (64 - COUNTER_BITS);
}

/* The protocol in <linux/perf_event.h> */
static inline __u64 rdpmc_count(struct perf_event_mmap_page *page)
{
	__u32 sequence, index;
	__u64 count;

	do {
		sequence = __atomic_load_n(&page->lock, __ATOMIC_ACQUIRE);
		index = page->index;
		count = page->offset;
		if (index)
			count += signed_counter(index - 1);
		asm volatile("" ::: "memory");
	} while (__atomic_load_n(&page->lock, __ATOMIC_ACQUIRE) != sequence);

	return count;
}

/* A counter's event select on the caller's CPU, or 0 without the msr driver */
static inline __u64 control_of(int counter)
{
	__u64 value = 0;
	char path[32];
	int fd;

	snprintf(path, sizeof(path), "/dev/cpu/%d/msr", sched_getcpu());
	fd = open(path, O_RDONLY);
	if (pread(fd, &value, sizeof(value), MSR_PERF_CTL0 + 2 * counter) < 0)
		value = 0;

	close(fd);
	return value;
}

/*
 * Enable the events that the caller opened, run @loops times through a call, a
 * return, a decrement and a conditional branch, and disable them. Three more
 * instructions run in user mode before the second system call takes effect.
 */
#define LOOP_INSTRUCTIONS(loops)	(4ULL * (loops) + 3)

static inline void run_loop(unsigned long loops)
{
	asm volatile("	sub $128, %%rsp\n"
		     "	lea 2f(%%rip), %%rdx\n"
		     "	mov %[prctl], %%eax\n"
		     "	mov %[enable], %%edi\n"
		     "	syscall\n"
		     "1:	call *%%rdx\n"
		     "	dec %[loops]\n"
		     "	jnz 1b\n"
		     "	mov %[prctl], %%eax\n"
		     "	mov %[disable], %%edi\n"
		     "	syscall\n"
		     "	jmp 3f\n"
		     "2:	ret\n"
		     "3:	add $128, %%rsp\n"
		     : [loops] "+r" (loops)
		     : [prctl] "i" (__NR_prctl), [enable] "i" (PR_TASK_PERF_EVENTS_ENABLE),
		       [disable] "i" (PR_TASK_PERF_EVENTS_DISABLE)
		     : "rax", "rcx", "rdx", "rdi", "r11", "cc", "memory");
}

/* Run @instructions instructions, an even number, and touch no event. */
static inline void spin(unsigned long instructions)
{
	asm volatile("1: sub $2, %0; jnz 1b" : "+r" (instructions) : : "cc");
}

static inline bool pin_to_cpu(int cpu)
{
	cpu_set_t set;

	CPU_ZERO(&set);
	CPU_SET(cpu, &set);
	return !sched_setaffinity(0, sizeof(set), &set);
}

/* Returns the first line, or "", in a buffer that the next call reuses. */
static inline const char *read_file(const char *path)
{
	static char line[4096];
	FILE *file = fopen(path, "r");

	if (!file || !fgets(line, sizeof(line), file))
		line[0] = '\0';
	if (file)
		fclose(file);

	line[strcspn(line, "\n")] = '\0';
	return line;
}

/* Returns 0 or a negative error number. */
static inline int write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY);
	int ret;

	if (fd < 0)
		return -errno;

	ret = write(fd, text, strlen(text)) < 0 ? -errno : 0;
	close(fd);
	return ret;
}

/* The processor signature of an AMD CPU, or 0 */
static inline unsigned int amd_signature(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(0, eax, ebx, ecx, edx);
	if (ebx != signature_AMD_ebx)
		return 0;

	__cpuid(1, eax, ebx, ecx, edx);
	return eax;
}

static inline bool cpu_is_family_19h(void)
{
	return (amd_signature() & 0x0ff00f00) == 0x00a00f00;
}

/* Models 00h-0Fh: the extended model is zero. */
static inline bool cpu_has_erratum(void)
{
	return cpu_is_family_19h() && !(amd_signature() & 0x000f0000);
}

static inline bool under_hypervisor(void)
{
	unsigned int eax, ebx, ecx, edx;

	__cpuid(1, eax, ebx, ecx, edx);
	return ecx >> 31;
}

#endif /* SELFTESTS_PMU_H */
