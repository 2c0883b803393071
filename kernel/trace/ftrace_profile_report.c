// SPDX-License-Identifier: GPL-2.0
/*
 * The files that show the function profile.
 *
 * Each open file has a copy of the rows and of their names. Nothing that
 * happens to the profiler, to a module or to another reader changes a listing
 * that is being read.
 */
#include <linux/cleanup.h>
#include <linux/overflow.h>
#include <linux/rbtree.h>
#include <linux/security.h>
#include <linux/seq_file.h>
#include <linux/slab.h>
#include <linux/sort.h>
#include <linux/string.h>

#include "ftrace_profile_report.h"
#include "trace.h"

#define MIN_NAME_WIDTH		30

/* The state of an open file, under its seq_file's lock */
struct listing {
	const struct cpumask		*cpus;
	struct ftrace_profile_report	report;
	struct ftrace_profile_row	**sorted;
	size_t				nr_sorted;
	int				name_width;
	bool				was_read;
};

static int cmp_u64(u64 a, u64 b)
{
	return (a > b) - (a < b);
}

static struct ftrace_profile_row *to_row(const struct rb_node *node)
{
	return rb_entry(node, struct ftrace_profile_row, node);
}

static int cmp_key(const void *key, const struct rb_node *node)
{
	return cmp_u64(*(const unsigned long *)key, to_row(node)->key);
}

static bool key_is_less(struct rb_node *a, const struct rb_node *b)
{
	return to_row(a)->key < to_row(b)->key;
}

/**
 * ftrace_profile_find_row - look up a function in a report
 * @report: the report to search
 * @key: identifies the function, on every CPU alike
 *
 * Return: the function's row, or NULL if it has none yet.
 */
struct ftrace_profile_row *
ftrace_profile_find_row(struct ftrace_profile_report *report, unsigned long key)
{
	struct rb_node *node = rb_find(&key, &report->rows, cmp_key);

	return node ? to_row(node) : NULL;
}

/**
 * ftrace_profile_new_row - give a function an empty row in a report
 * @report: the report to extend
 * @key: identifies the function, on every CPU alike
 * @name: the function's name, which is copied
 *
 * Return: the row, or NULL if out of memory.
 */
struct ftrace_profile_row *
ftrace_profile_new_row(struct ftrace_profile_report *report, unsigned long key,
		       const char *name)
{
	size_t size = strlen(name) + 1;
	struct ftrace_profile_row *row;

	row = kzalloc(struct_size(row, name, size), GFP_KERNEL);
	if (!row)
		return NULL;

	row->key = key;
	memcpy(row->name, name, size);
	rb_add(&row->node, &report->rows, key_is_less);
	report->nr_rows++;

	return row;
}

/**
 * ftrace_profile_add_counts - merge one CPU's counts into a row
 * @row: the row to update
 * @counts: the counts to add
 */
void ftrace_profile_add_counts(struct ftrace_profile_row *row,
			       const struct ftrace_profile_counts *counts)
{
	struct ftrace_profile_counts *sum = &row->counts;

	sum->hits_saturated |= counts->hits_saturated;
	if (check_add_overflow(sum->hits, counts->hits, &sum->hits)) {
		sum->hits = U64_MAX;
		sum->hits_saturated = true;
	}
	running_stats_merge(&sum->times, &counts->times);
}

/* The most time first. Ties are broken, so equal profiles read the same. */
static int cmp_rows(const void *p1, const void *p2)
{
	const struct ftrace_profile_row *a = *(struct ftrace_profile_row * const *)p1;
	const struct ftrace_profile_row *b = *(struct ftrace_profile_row * const *)p2;

	return cmp_u64(b->counts.times.total, a->counts.times.total) ?:
	       cmp_u64(b->counts.hits, a->counts.hits) ?:
	       cmp_u64(a->key, b->key);
}

static bool row_is_shown(const struct ftrace_profile_row *row)
{
	const struct running_stats *times = &row->counts.times;

	/* A record can be copied between its creation and its first update. */
	if (!row->counts.hits && !running_stats_count(times))
		return false;

	return !FTRACE_PROFILE_TIMES || running_stats_mean(times) >= READ_ONCE(tracing_thresh);
}

static void listing_clear(struct listing *listing)
{
	struct ftrace_profile_row *row, *next;

	rbtree_postorder_for_each_entry_safe(row, next, &listing->report.rows, node)
		kfree(row);
	listing->report = (struct ftrace_profile_report){};

	kvfree(listing->sorted);
	listing->sorted = NULL;
	listing->nr_sorted = 0;
	listing->name_width = MIN_NAME_WIDTH;
}

static int listing_refresh(struct listing *listing)
{
	struct ftrace_profile_row *row, *next;
	int ret;

	listing_clear(listing);
	ret = ftrace_profile_collect(&listing->report, listing->cpus);
	if (ret)
		return ret;

	listing->sorted = kvmalloc(array_size(listing->report.nr_rows, sizeof(row)), GFP_KERNEL);
	if (!listing->sorted)
		return -ENOMEM;

	rbtree_postorder_for_each_entry_safe(row, next, &listing->report.rows, node) {
		if (!row_is_shown(row))
			continue;
		listing->sorted[listing->nr_sorted++] = row;
		listing->name_width = max_t(int, listing->name_width, strlen(row->name));
	}
	sort(listing->sorted, listing->nr_sorted, sizeof(*listing->sorted), cmp_rows, NULL);

	return 0;
}

/* Parsers take a line with a digit in its second field for a row. */
static void show_dropped(struct seq_file *m, const struct ftrace_profile_report *report)
{
	if (!memchr_inv(report->dropped, 0, sizeof(report->dropped)))
		return;

	seq_printf(m, "# Dropped: nested %llu no-record %llu stack-overrun %llu\n",
		   report->dropped[FTRACE_PROFILE_NESTED],
		   report->dropped[FTRACE_PROFILE_NO_RECORD],
		   report->dropped[FTRACE_PROFILE_OVERRUN]);
}

/* The position is the iterator: the header, then the rows, then the footer. */
static void *listing_start(struct seq_file *m, loff_t *pos)
{
	struct listing *listing = m->private;

	return *pos <= listing->nr_sorted + 1 ? pos : NULL;
}

static void *listing_next(struct seq_file *m, void *v, loff_t *pos)
{
	++*pos;
	return listing_start(m, pos);
}

static void listing_stop(struct seq_file *m, void *v)
{
}

static int listing_show(struct seq_file *m, void *v)
{
	struct listing *listing = m->private;
	loff_t pos = *(loff_t *)v;

	if (!pos)
		ftrace_profile_show_header(m, listing->name_width);
	else if (pos <= listing->nr_sorted)
		ftrace_profile_show_row(m, listing->sorted[pos - 1], listing->name_width);
	else
		show_dropped(m, &listing->report);

	return 0;
}

static const struct seq_operations listing_seq_ops = {
	.start	= listing_start,
	.next	= listing_next,
	.stop	= listing_stop,
	.show	= listing_show,
};

static int listing_release(struct inode *inode, struct file *file)
{
	struct seq_file *m = file->private_data;

	listing_clear(m->private);
	return seq_release_private(inode, file);
}

static int listing_open(struct inode *inode, struct file *file)
{
	struct listing *listing;
	int ret;

	ret = security_locked_down(LOCKDOWN_TRACEFS);
	if (ret)
		return ret;

	listing = __seq_open_private(file, &listing_seq_ops, sizeof(*listing));
	if (!listing)
		return -ENOMEM;

	listing->cpus = inode->i_private;
	ret = listing_refresh(listing);
	if (ret)
		listing_release(inode, file);

	return ret;
}

static ssize_t listing_read(struct file *file, char __user *buf, size_t size, loff_t *ppos)
{
	struct seq_file *m = file->private_data;
	struct listing *listing = m->private;
	int ret = 0;

	/* A monitor keeps the file open and rewinds it for new numbers. */
	scoped_guard(mutex, &m->lock) {
		if (!*ppos && listing->was_read)
			ret = listing_refresh(listing);
		listing->was_read = true;
	}

	return ret ?: seq_read(file, buf, size, ppos);
}

const struct file_operations ftrace_profile_report_fops = {
	.open		= listing_open,
	.read		= listing_read,
	.llseek		= seq_lseek,
	.release	= listing_release,
};
