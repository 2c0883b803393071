/* SPDX-License-Identifier: GPL-2.0 */
#ifndef _FTRACE_PROFILE_REPORT_H
#define _FTRACE_PROFILE_REPORT_H

#include <linux/fs.h>
#include <linux/rbtree_types.h>
#include <linux/seq_file.h>
#include <linux/types.h>

#include "trace_running_stats.h"

/* Without the graph tracer there are hits, but no times. */
#define FTRACE_PROFILE_TIMES	IS_ENABLED(CONFIG_FUNCTION_GRAPH_TRACER)

/* Why a call is missing from the profile */
enum ftrace_profile_drop {
	FTRACE_PROFILE_NESTED,
	FTRACE_PROFILE_NO_RECORD,
	FTRACE_PROFILE_OVERRUN,
	FTRACE_PROFILE_NR_DROPS
};

/* What a CPU, or several, knew of one function at one moment */
struct ftrace_profile_counts {
	u64			hits;
	bool			hits_saturated;
	struct running_stats	times;
};

struct ftrace_profile_row {
	struct rb_node			node;
	unsigned long			key;
	struct ftrace_profile_counts	counts;
	char				name[];
};

/* One reader's own copy of the profile. All zeroes is an empty one. */
struct ftrace_profile_report {
	struct rb_root	rows;
	size_t		nr_rows;
	u64		dropped[FTRACE_PROFILE_NR_DROPS];
};

/* Takes the cpumask of the CPUs to report on as its inode's private data. */
extern const struct file_operations ftrace_profile_report_fops;

struct ftrace_profile_row *
ftrace_profile_find_row(struct ftrace_profile_report *report, unsigned long key);
struct ftrace_profile_row *
ftrace_profile_new_row(struct ftrace_profile_report *report, unsigned long key,
		       const char *name);
void ftrace_profile_add_counts(struct ftrace_profile_row *row,
			       const struct ftrace_profile_counts *counts);

void ftrace_profile_show_header(struct seq_file *m, int name_width);
void ftrace_profile_show_row(struct seq_file *m, const struct ftrace_profile_row *row,
			     int name_width);

/* In ftrace.c */
int ftrace_profile_collect(struct ftrace_profile_report *report, const struct cpumask *cpus);

#endif /* _FTRACE_PROFILE_REPORT_H */
