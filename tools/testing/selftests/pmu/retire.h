/* SPDX-License-Identifier: GPL-2.0 */
/*
 * The fixture and the checks that the tests of erratum 1292 share.
 *
 * Placement and register contents can be checked anywhere. Counts are exact
 * only on an emulated PMU, because on silicon interrupts add to them.
 *
 * A test named *_as_stock keeps a behaviour that needs no workaround. The
 * others skip on a kernel without it, or fail if KSELFTEST_NO_SKIP is set.
 */
#ifndef SELFTESTS_PMU_RETIRE_H
#define SELFTESTS_PMU_RETIRE_H

#include "../kselftest_harness.h"
#include "pmu.h"

#define WATCHDOG_FILE	"/proc/sys/kernel/nmi_watchdog"
#define CPU1_ONLINE	"/sys/devices/system/cpu/cpu1/online"

#define PMC2		2
#define CTL_INTERRUPT	(1ULL << 20)
#define CTL_CORRECT	(1ULL << 43)
#define CTL_BITS	(CTL_INTERRUPT | CTL_CORRECT)

#define LOOPS		250000ULL

/* The PMU takes one cycle for each instruction, as no real one does. */
static bool emulated;

static inline bool detect_emulation(void)
{
	int fd = open_event(CYCLES, 0);

	run_loop(1000);
	emulated = count_of(fd) == LOOP_INSTRUCTIONS(1000);
	close(fd);
	return emulated;
}

static inline bool kernel_has_workaround(void)
{
	return !access(MODE_FILE, F_OK);
}

static inline bool should_skip_kernel(void)
{
	return !kernel_has_workaround() && !getenv("KSELFTEST_NO_SKIP");
}

static inline int set_mode(const char *mode)
{
	return write_file(MODE_FILE, mode);
}

/* Half of what the emulated erratum adds */
static inline __u64 tolerance(__u64 truth)
{
	return emulated ? 0 : truth / 200;
}

#define EXPECT_COUNT(count, truth) \
	EXPECT_LE(llabs((__s64)((count) - (truth))), (__s64)tolerance(truth))

/* The event is running now, and so is or is not being corrected. */
static inline bool is_corrected(int fd)
{
	return counter_of(fd) == PMC2 && (control_of(PMC2) & CTL_BITS) == CTL_CORRECT;
}

static inline bool is_uncorrected(int fd)
{
	return counter_of(fd) >= 0 && (control_of(counter_of(fd)) & CTL_BITS) == CTL_INTERRUPT;
}

static inline void start_events(void)
{
	prctl(PR_TASK_PERF_EVENTS_ENABLE);
}

static inline void stop_events(void)
{
	prctl(PR_TASK_PERF_EVENTS_DISABLE);
}

/* Runs on CPU 0, in auto mode, with the NMI watchdog off */
FIXTURE(retire)
{
	char mode[16];
	char watchdog[16];
};

FIXTURE_SETUP(retire)
{
	if (!cpu_has_erratum())
		SKIP(return, "the CPU does not have erratum 1292");
	if (should_skip_kernel())
		SKIP(return, "the kernel has no workaround for erratum 1292");
	if (geteuid())
		SKIP(return, "needs root");
	if (access("/dev/cpu/0/msr", R_OK))
		SKIP(return, "needs the msr driver");
	if (!pin_to_cpu(0))
		SKIP(return, "cannot run on CPU 0");

	snprintf(self->mode, sizeof(self->mode), "%.15s", read_file(MODE_FILE));
	snprintf(self->watchdog, sizeof(self->watchdog), "%.15s", read_file(WATCHDOG_FILE));

	if (set_mode("auto") == -EOPNOTSUPP)
		SKIP(return, "under a hypervisor, needs amd_retire_erratum=auto");

	write_file(WATCHDOG_FILE, "0");
	detect_emulation();
}

FIXTURE_TEARDOWN_PARENT(retire)
{
	set_mode(self->mode);
	write_file(WATCHDOG_FILE, self->watchdog);
}

#endif /* SELFTESTS_PMU_RETIRE_H */
