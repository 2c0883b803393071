// SPDX-License-Identifier: GPL-2.0
/*
 * The files that show the function profile.
 *
 * An open file holds the text of the profile. Nothing that happens to the
 * profiler, to a module or to another reader changes a text that is being read.
 *
 * Equal texts are shared, so the readers of a stopped profile hold one between
 * them. The others are charged to their readers, and limited in all. Beyond the
 * limit a file holds a text only from its first read to its last, and beyond
 * twice the limit that read fails. So idle files keep no reader out. Such a file
 * fails with ESTALE rather than pass off another profile or text for its own.
 */
#include <linux/cleanup.h>
#include <linux/fs.h>
#include <linux/mm.h>
#include <linux/overflow.h>
#include <linux/security.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "ftrace_profile_call.h"
#include "ftrace_profile_report.h"
#include "trace_stat.h"

/* The limit is this part of the machine's memory */
#define LIMIT_DIVISOR	128

/* Texts, sources and bytes_held are under ftrace_profile_mutex. */
struct text {
	size_t		readers;
	size_t		size;
	char		bytes[] __counted_by(size);
};

/* What an inode shows */
struct source {
	const struct cpumask	*cpus;
	struct text		*latest;
};

/* An open file */
struct listing {
	/* Keeps @text while it is copied to user space */
	struct mutex	lock;
	struct source	*source;
	struct text	*text;
	/* The size of the text that it had last */
	size_t		size;
	/* Of the profile at the open */
	unsigned long	serial;
	bool		was_read;
};

static DEFINE_PER_CPU(struct source, cpu_sources);
static struct source summary_source = { .cpus = cpu_possible_mask };
static size_t bytes_held;

static bool over_limit(unsigned int times)
{
	return READ_ONCE(bytes_held) >> PAGE_SHIFT >= times * (totalram_pages() / LIMIT_DIVISOR);
}

static struct text *get_text(struct source *source, const char *bytes, size_t size, bool full)
{
	struct text *text = source->latest;

	if (!text || text->size != size || memcmp(text->bytes, bytes, size)) {
		if (full)
			return ERR_PTR(-ENFILE);

		text = kvmalloc(struct_size(text, bytes, size), GFP_KERNEL_ACCOUNT);
		if (!text)
			return ERR_PTR(-ENOMEM);

		text->readers = 0;
		text->size = size;
		memcpy(text->bytes, bytes, size);
		source->latest = text;
		WRITE_ONCE(bytes_held, bytes_held + size);
	}
	text->readers++;

	return text;
}

static void put_text(struct listing *listing)
{
	struct text *text = listing->text;

	guard(mutex)(&ftrace_profile_mutex);

	listing->text = NULL;
	if (!text || --text->readers)
		return;

	if (listing->source->latest == text)
		listing->source->latest = NULL;
	WRITE_ONCE(bytes_held, bytes_held - text->size);
	kvfree(text);
}

static struct text *get_current_text(struct source *source, bool full)
{
	struct text *text = ERR_PTR(-ENOMEM);
	struct ftrace_profile_report report;
	struct seq_buf s;
	size_t size;
	char *buf;

	/* A running profile is not worth the search for an equal text. */
	if (full && (ftrace_profile_mode || !source->latest))
		return ERR_PTR(-ENFILE);

	if (ftrace_profile_collect(&report, source->cpus))
		return text;

	size = ftrace_profile_text_size(&report);
	buf = kvmalloc(size, GFP_KERNEL);
	if (buf) {
		seq_buf_init(&s, buf, size);
		ftrace_profile_show_report(&s, &report);
		if (!WARN_ON_ONCE(seq_buf_has_overflowed(&s)))
			text = get_text(source, buf, seq_buf_used(&s), full);
		kvfree(buf);
	}
	ftrace_profile_free_report(&report);

	return text;
}

/* Fails with -ENFILE if that needs a new text, and @limits times the limit are held. */
static int renew_text(struct listing *listing, unsigned int limits)
{
	struct text *text;

	put_text(listing);

	guard(mutex)(&ftrace_profile_mutex);

	if (!listing->was_read && listing->serial != ftrace_profile_setup.serial)
		return -ESTALE;

	text = get_current_text(listing->source, over_limit(limits));
	if (IS_ERR(text))
		return PTR_ERR(text);

	listing->text = text;
	listing->size = text->size;
	return 0;
}

static int listing_open(struct inode *inode, struct file *file)
{
	struct listing *listing;
	int ret;

	ret = security_locked_down(LOCKDOWN_TRACEFS);
	if (ret)
		return ret;

	listing = kzalloc_obj(*listing, GFP_KERNEL_ACCOUNT);
	if (!listing)
		return -ENOMEM;

	mutex_init(&listing->lock);
	listing->source = inode->i_private;
	do {
		listing->serial = READ_ONCE(ftrace_profile_setup.serial);
		ret = renew_text(listing, 1);
	} while (ret == -ESTALE);

	if (ret == -ENOMEM) {
		kfree(listing);
		return -ENOMEM;
	}

	file->private_data = listing;
	return 0;
}

static ssize_t listing_read(struct file *file, char __user *buf, size_t size, loff_t *ppos)
{
	struct listing *listing = file->private_data;
	ssize_t ret;

	guard(mutex)(&listing->lock);

	if (listing->was_read && *ppos && !listing->text)
		return *ppos >= listing->size ? 0 : -ESTALE;

	/* A monitor keeps the file open and rewinds it for new numbers. */
	if (!listing->text || (listing->was_read && !*ppos)) {
		ret = renew_text(listing, 2);
		if (ret)
			return ret;
	}
	listing->was_read = true;

	ret = simple_read_from_buffer(buf, size, ppos, listing->text->bytes, listing->size);
	if (*ppos >= listing->size && over_limit(1))
		put_text(listing);

	return ret;
}

static int listing_release(struct inode *inode, struct file *file)
{
	put_text(file->private_data);
	kfree(file->private_data);
	return 0;
}

static const struct file_operations listing_fops = {
	.open		= listing_open,
	.read		= listing_read,
	.llseek		= no_seek_end_llseek,
	.release	= listing_release,
};

/**
 * ftrace_profile_create_listings - create each CPU's file, and the summary
 * @d_tracer: the top level's directory
 *
 * Return: 0 or a negative error.
 */
int __init ftrace_profile_create_listings(struct dentry *d_tracer)
{
	char name[32];
	int cpu, ret;

	for_each_possible_cpu(cpu) {
		struct source *source = per_cpu_ptr(&cpu_sources, cpu);

		source->cpus = cpumask_of(cpu);
		snprintf(name, sizeof(name), "function%d", cpu);
		ret = trace_stat_create_file(name, source, &listing_fops);
		if (ret)
			return ret;
	}

	/* Not in trace_stat/, where tools take every file for one CPU's */
	trace_create_file("function_profile_summary", TRACE_MODE_READ, d_tracer, &summary_source,
			  &listing_fops);
	return 0;
}
