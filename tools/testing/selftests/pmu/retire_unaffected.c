// SPDX-License-Identifier: GPL-2.0
/* Other family 19h models, and guests, count as they always did. */
#include "retire_checks.h"

FIXTURE(untouched) {};

FIXTURE_SETUP(untouched)
{
	if (!cpu_is_family_19h() || access(PMU_DIR, F_OK))
		SKIP(return, "needs a family 19h PMU");
	if (cpu_has_erratum() &&
	    (!under_hypervisor() || strstr(read_file("/proc/cmdline"), "amd_retire_erratum=")))
		SKIP(return, "the workaround applies here");
	if (geteuid() || access("/dev/cpu/0/msr", R_OK) || !pin_to_cpu(0))
		SKIP(return, "needs root, the msr driver and CPU 0");

	detect_emulation();
}

FIXTURE_TEARDOWN(untouched) {}

TEST_F(untouched, counters_and_bits_as_stock)
{
	int first = open_event(INSTRUCTIONS, RUNNING);

	/* The NMI watchdog may have the first. */
	ASSERT_LE(counter_of(first), 1);
	EXPECT_TRUE(is_uncorrected(first));

	for (int i = 1; i < NR_COUNTERS - 1; i++) {
		int fd = open_event(BRANCHES, SAMPLING | RUNNING);

		EXPECT_EQ(counter_of(fd), counter_of(first) + i);
		EXPECT_TRUE(is_uncorrected(fd));
	}
}

TEST_F(untouched, count_as_stock)
{
	__u64 expected = LOOP_INSTRUCTIONS(LOOPS);
	int fd = open_event(INSTRUCTIONS, 0);

	/* The emulated erratum adds one in a hundred, carrying a remainder. */
	if (emulated && cpu_has_erratum())
		expected += expected / 100;

	run_loop(LOOPS);
	EXPECT_LE(llabs((__s64)(count_of(fd) - expected)), tolerance(expected) + cpu_has_erratum());
}

TEST_F(untouched, other_model_has_no_controls_as_stock)
{
	if (cpu_has_erratum())
		SKIP(return, "the CPU has erratum 1292");

	EXPECT_NE(access(MODE_FILE, F_OK), 0);
	EXPECT_NE(access(PMU_DIR "format/exact", F_OK), 0);
	EXPECT_TRUE(is_uncorrected(open_event(INSTRUCTIONS, EXACT | RUNNING)));
	EXPECT_GE(open_event(CYCLES, EXACT | SAMPLING), 0);
}

TEST_F(untouched, guest_promises_no_correction)
{
	if (!cpu_has_erratum())
		SKIP(return, "the CPU does not have erratum 1292");
	if (should_skip_kernel())
		SKIP(return, "the kernel has no workaround for erratum 1292");

	EXPECT_EQ(open_event(INSTRUCTIONS, EXACT), -EOPNOTSUPP);
	EXPECT_EQ(set_mode("auto"), -EOPNOTSUPP);
	EXPECT_EQ(set_mode("strict"), -EOPNOTSUPP);
	EXPECT_STREQ(read_file(MODE_FILE), "off");
	EXPECT_EQ(set_mode("off"), 0);
}

TEST_HARNESS_MAIN
