// SPDX-License-Identifier: GPL-2.0
/* report-usage COMMAND...: run it silently; print its CPU time in ms and peak memory in MiB. */
#include <stdio.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

static double ms(struct timeval time)
{
	return time.tv_sec * 1e3 + time.tv_usec / 1e3;
}

int main(int argc, char **argv)
{
	struct rusage usage;
	int status;
	pid_t pid;

	if (argc < 2)
		return 1;

	pid = fork();
	if (!pid) {
		if (freopen("/dev/null", "w", stdout))
			execvp(argv[1], argv + 1);
		perror(argv[1]);
		_exit(1);
	}

	if (pid < 0 || wait4(pid, &status, 0, &usage) < 0 || status)
		return 1;

	printf("%.1f %.1f\n", ms(usage.ru_utime) + ms(usage.ru_stime), usage.ru_maxrss / 1024.0);
	return 0;
}
