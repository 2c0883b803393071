// SPDX-License-Identifier: GPL-2.0
/*
 * ftrace_cost [FILE]: print the least time, in TSC ticks, that one getppid()
 * takes, or that reading all of FILE does. Under --icount a tick is one
 * instruction.
 */
#include <err.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>
#include <x86intrin.h>

static void read_file(const char *path)
{
	int fd = open(path, O_RDONLY);
	char buf[4096];
	ssize_t got;

	if (fd < 0)
		err(1, "%s", path);
	do {
		got = read(fd, buf, sizeof(buf));
	} while (got > 0);
	if (got < 0)
		err(1, "%s", path);
	close(fd);
}

int main(int argc, char **argv)
{
	unsigned long long least = -1ULL;

	for (int tries = argc > 1 ? 2 : 1000; tries; tries--) {
		unsigned long long ticks = __rdtsc();

		if (argc > 1)
			read_file(argv[1]);
		else
			getppid();
		ticks = __rdtsc() - ticks;
		if (ticks < least)
			least = ticks;
	}

	printf("%llu\n", least);
	return 0;
}
