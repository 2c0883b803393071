// SPDX-License-Identifier: GPL-2.0
/*
 * The columns of the function profile.
 *
 * Programs parse them, and take the first five by position. So new columns go
 * at the end.
 */
#include <linux/array_size.h>
#include <linux/seq_file.h>
#include <linux/string.h>

#include "ftrace_profile_report.h"

#define COUNT_WIDTH		10
#define TIME_WIDTH		13
#define VARIANCE_WIDTH		20

/* Digits that turn ns into us, and ns^2 into us^2 */
#define TIME_DECIMALS		3
#define VARIANCE_DECIMALS	6

/**
 * ftrace_profile_show_header - print the two lines above the rows
 * @m: where to print
 * @name_width: the least width of the first column
 */
void ftrace_profile_show_header(struct seq_file *m, int name_width)
{
	static const struct {
		const char *title;
		int width;
	} columns[] = {
		{ "Hit",	COUNT_WIDTH },
		{ "Time",	TIME_WIDTH + sizeof(" us") - 1 },
		{ "Avg",	TIME_WIDTH + sizeof(" us") - 1 },
		{ "s^2",	VARIANCE_WIDTH + sizeof(" us^2") - 1 },
		{ "Calls",	COUNT_WIDTH },
		{ "Stddev",	TIME_WIDTH + sizeof(" us") - 1 },
		{ "Min",	TIME_WIDTH + sizeof(" us") - 1 },
		{ "Max",	TIME_WIDTH + sizeof(" us") - 1 },
	};
	int nr_columns = FTRACE_PROFILE_TIMES ? ARRAY_SIZE(columns) : 1;

	seq_printf(m, "  %-*s", name_width, "Function");
	for (int i = 0; i < nr_columns; i++)
		seq_printf(m, "  %*s", columns[i].width, columns[i].title);

	seq_printf(m, "\n  %-*s", name_width, "--------");
	for (int i = 0; i < nr_columns; i++)
		seq_printf(m, "  %*.*s", columns[i].width, (int)strlen(columns[i].title), "------");
	seq_putc(m, '\n');
}

static void show_time(struct seq_file *m, u64 ns)
{
	char buf[TRACE_U128_STR_SIZE];

	seq_printf(m, "  %*s us", TIME_WIDTH,
		   trace_u128_format(buf, trace_u128_from(ns), TIME_DECIMALS));
}

static void show_times(struct seq_file *m, const struct running_stats *times)
{
	struct trace_u128 variance = running_stats_variance(times);
	char buf[TRACE_U128_STR_SIZE];

	show_time(m, times->total);
	show_time(m, running_stats_mean(times));
	seq_printf(m, "  %*s us^2", VARIANCE_WIDTH,
		   trace_u128_format(buf, variance, VARIANCE_DECIMALS));
	seq_printf(m, "  %*llu", COUNT_WIDTH, running_stats_count(times));
	show_time(m, trace_u128_sqrt(variance));
	show_time(m, times->min);
	show_time(m, times->max);

	/* The zeroes have to be numbers, but must not pass for a fast function. */
	if (!running_stats_count(times))
		seq_puts(m, "  untimed");
}

/**
 * ftrace_profile_show_row - print one line of a listing
 * @m: where to print
 * @row: what to print
 * @name_width: the least width of the first column
 */
void ftrace_profile_show_row(struct seq_file *m, const struct ftrace_profile_row *row,
			     int name_width)
{
	const struct ftrace_profile_counts *counts = &row->counts;

	seq_printf(m, "  %-*s  %*llu", name_width, row->name, COUNT_WIDTH, counts->hits);
	if (FTRACE_PROFILE_TIMES)
		show_times(m, &counts->times);
	if (counts->hits_saturated || running_stats_saturated(&counts->times))
		seq_puts(m, "  saturated");
	seq_putc(m, '\n');
}
