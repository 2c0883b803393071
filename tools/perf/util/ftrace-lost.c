// SPDX-License-Identifier: GPL-2.0
/*
 * The events of a trace instance that its reader never got. The ring buffer's
 * own counts are complete, whereas a LOST line in trace_pipe may have no number.
 */
#include "ftrace-lost.h"

#include <glob.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include <linux/kernel.h>
#include <linux/string.h>

#include "debug.h"

struct event_counts {
	unsigned long long	read;
	unsigned long long	lost;
};

static int add_cpu(struct event_counts *counts, const char *path)
{
	/* Entries that are still there have not been read. */
	static const char * const lost[] = {
		"entries:", "overrun:", "commit overrun:", "dropped events:",
	};
	FILE *file = fopen(path, "re");
	char line[128];

	if (!file)
		return -1;

	while (fgets(line, sizeof(line), file)) {
		unsigned long long value = strtoull(line + strcspn(line, "0123456789"), NULL, 10);

		if (strstarts(line, "read events:"))
			counts->read += value;
		for (size_t i = 0; i < ARRAY_SIZE(lost); i++) {
			if (strstarts(line, lost[i]))
				counts->lost += value;
		}
	}

	return fclose(file);
}

/* To be called when tracing is off, and all has been read that will be. */
void ftrace_instance__warn_of_lost_events(const char *instance)
{
	struct event_counts counts = {};
	char pattern[PATH_MAX];
	glob_t files = {};
	int ret;

	scnprintf(pattern, sizeof(pattern), "%s/per_cpu/cpu*/stats", instance);
	ret = glob(pattern, GLOB_NOSORT, NULL, &files);
	for (size_t i = 0; !ret && i < files.gl_pathc; i++)
		ret = add_cpu(&counts, files.gl_pathv[i]);
	globfree(&files);

	fflush(stdout);
	if (ret)
		pr_warning("Cannot tell whether events were lost: %s is unreadable.\n", pattern);
	else if (counts.lost)
		pr_warning("Warning: lost %llu of %llu events, so the counts and totals are too low.\n"
			   "Use --profiler, or a larger buffer (-m).\n",
			   counts.lost, counts.lost + counts.read);
}
