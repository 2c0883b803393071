/* SPDX-License-Identifier: GPL-2.0 */
/* The fixture for tests that need the workaround for erratum 1292 */
#ifndef SELFTESTS_PMU_RETIRE_H
#define SELFTESTS_PMU_RETIRE_H

#include "retire_checks.h"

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
