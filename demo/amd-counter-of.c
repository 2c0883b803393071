// SPDX-License-Identifier: GPL-2.0
/* amd-counter-of SELECT: which of CPU 0's counters has that event, and how. */
#include <fcntl.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MSR_PERF_CTL0	0xc0010200
#define NR_COUNTERS	6
#define SELECT_MASK	0xf000000ffULL
#define INTERRUPT	(1ULL << 20)
#define ENABLE		(1ULL << 22)
#define CORRECT		(1ULL << 43)

int main(int argc, char **argv)
{
	int msr = open("/dev/cpu/0/msr", O_RDONLY);
	uint64_t control;

	for (int i = 0; argc == 2 && i < NR_COUNTERS; i++) {
		if (pread(msr, &control, sizeof(control), MSR_PERF_CTL0 + 2 * i) < 0)
			break;
		if (!(control & ENABLE) || (control & SELECT_MASK) != strtoull(argv[1], NULL, 0))
			continue;

		printf("PMC%d%s%s\n", i, control & CORRECT ? ", bit 43" : "",
		       control & INTERRUPT ? ", bit 20" : "");
		return 0;
	}

	fprintf(stderr, "amd-counter-of: no counter of CPU 0 has that event\n");
	return 1;
}
