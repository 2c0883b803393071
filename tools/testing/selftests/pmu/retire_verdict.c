// SPDX-License-Identifier: GPL-2.0
/* fdinfo says whether all of a count was corrected. */
#include <sys/wait.h>

#include "retire.h"

TEST_F(retire, winner_and_loser)
{
	int branches = open_event(BRANCHES, 0);
	int instructions = open_event(INSTRUCTIONS, 0);
	int cycles = open_event(CYCLES, 0);

	run_loop(LOOPS);
	EXPECT_STREQ(verdict_of(instructions), "corrected");
	EXPECT_COUNT(count_of(instructions), LOOP_INSTRUCTIONS(LOOPS));
	EXPECT_STREQ(verdict_of(branches), "uncorrected");
	EXPECT_STREQ(verdict_of(cycles), "");
}

TEST_F(retire, beside_an_older_system_wide_event)
{
	int system_wide = open_event(INSTRUCTIONS, CPU_WIDE | RUNNING);
	int task = open_event(INSTRUCTIONS, 0);

	run_loop(LOOPS);
	EXPECT_STREQ(verdict_of(system_wide), "corrected");
	EXPECT_STREQ(verdict_of(task), "uncorrected");
}

TEST_F(retire, one_absence_is_remembered)
{
	int fd = open_event(BRANCHES, RUNNING);

	EXPECT_STREQ(verdict_of(fd), "corrected");
	close(open_event(INSTRUCTIONS, RUNNING));
	EXPECT_TRUE(is_corrected(fd));
	EXPECT_STREQ(verdict_of(fd), "uncorrected");
}

TEST_F(retire, off_and_sampling_are_uncorrected)
{
	EXPECT_STREQ(verdict_of(open_event(INSTRUCTIONS, SAMPLING | RUNNING)), "uncorrected");

	set_mode("off");
	EXPECT_STREQ(verdict_of(open_event(INSTRUCTIONS, RUNNING)), "uncorrected");
	EXPECT_STREQ(verdict_of(open_event(INSTRUCTIONS, EXACT | RUNNING)), "corrected");
}

TEST_F(retire, waiting_is_no_fault)
{
	int fds[] = { open_event(INSTRUCTIONS, EXACT), open_event(BRANCHES, EXACT) };

	run_loop(emulated ? 20 * LOOPS : 1000 * LOOPS);
	for (int i = 0; i < ARRAY_SIZE(fds); i++) {
		EXPECT_FALSE(never_multiplexed(fds[i]));
		EXPECT_STREQ(verdict_of(fds[i]), "corrected");
	}
}

static bool run_child(bool with_rival)
{
	pid_t pid = fork();
	int status;

	if (!pid) {
		if (with_rival && open_event(INSTRUCTIONS, EXACT | RUNNING) < 0)
			_exit(1);
		spin(LOOPS);
		_exit(0);
	}

	return pid > 0 && waitpid(pid, &status, 0) == pid && !status;
}

/* A child on the same CPU could swap contexts with its parent, and hide a fault. */
TEST_F(retire, an_exited_child_has_its_say)
{
	int fd = open_event(INSTRUCTIONS, INHERIT | RUNNING);

	/* An event that is not inherited rules the swap out. */
	ASSERT_GE(open_event(CYCLES, RUNNING), 0);

	ASSERT_TRUE(run_child(false));
	EXPECT_STREQ(verdict_of(fd), "corrected");

	ASSERT_TRUE(run_child(true));
	EXPECT_STREQ(verdict_of(fd), "uncorrected");
	EXPECT_EQ(control_of(PMC2) & CTL_BITS, CTL_CORRECT);
}

/* PMC2 is reserved for a task that has let go, but only against those that lost it. */
TEST_F(retire, newcomer_does_not_wait_for_a_reservation)
{
	int system_wide = open_event(BRANCHES, CPU_WIDE);

	close(open_event(INSTRUCTIONS, RUNNING));
	run_loop(LOOPS);
	EXPECT_STREQ(verdict_of(system_wide), "corrected");
}

TEST_HARNESS_MAIN
