// SPDX-License-Identifier: GPL-2.0
/*
 * Memory that process context lays by for the function profiler's callbacks,
 * which can neither allocate nor take a lock.
 */
#include <linux/gfp.h>
#include <linux/minmax.h>
#include <linux/mm.h>

#include "ftrace_profile_pool.h"

struct ftrace_profile_pool_page {
	struct ftrace_profile_pool_page	*next;
	u8				objects[] __aligned(sizeof(u64));
};

static unsigned int objects_per_page(const struct ftrace_profile_pool *pool)
{
	return (PAGE_SIZE - sizeof(struct ftrace_profile_pool_page)) / pool->size;
}

/**
 * ftrace_profile_pool_fill - add pages to a pool, if it needs any
 * @pool: the pool to fill
 * @nr_objects: how many objects it is to hold at least, taken or not
 * @low: the new low mark. A pool that is below it is filled to twice that.
 * @node: where the taker runs
 *
 * Return: 0, or -ENOMEM with the pool usable but short.
 */
int ftrace_profile_pool_fill(struct ftrace_profile_pool *pool, unsigned int nr_objects,
			     unsigned int low, int node)
{
	WRITE_ONCE(pool->low, low);
	if (ftrace_profile_pool_is_low(pool))
		nr_objects = max(nr_objects, READ_ONCE(pool->nr_taken) + 2 * low);

	while (pool->nr_objects < nr_objects) {
		struct page *page = alloc_pages_node(node, GFP_KERNEL | __GFP_ZERO, 0);

		if (!page)
			return -ENOMEM;

		if (pool->last)
			pool->last->next = page_address(page);
		else
			pool->first = page_address(page);
		pool->last = page_address(page);

		/* The taker must find the page linked and zeroed */
		smp_store_release(&pool->nr_objects, pool->nr_objects + objects_per_page(pool));
	}

	return 0;
}

/**
 * ftrace_profile_pool_take - take an object for good
 * @pool: the pool to take from
 *
 * Context: Any, but one call at a time for a pool.
 * Return: the zeroed object, or NULL if there is none left.
 */
void *ftrace_profile_pool_take(struct ftrace_profile_pool *pool)
{
	unsigned int index;

	/* Pairs with the release in ftrace_profile_pool_fill() */
	if (pool->nr_taken == smp_load_acquire(&pool->nr_objects))
		return NULL;

	index = pool->nr_taken % objects_per_page(pool);
	if (!index)
		pool->taking = pool->taking ? pool->taking->next : pool->first;
	WRITE_ONCE(pool->nr_taken, pool->nr_taken + 1);

	return pool->taking->objects + index * pool->size;
}

/**
 * ftrace_profile_pool_free - empty a pool, of its taken objects too
 * @pool: a pool that nobody uses any more
 */
void ftrace_profile_pool_free(struct ftrace_profile_pool *pool)
{
	struct ftrace_profile_pool_page *page, *next;

	for (page = pool->first; page; page = next) {
		next = page->next;
		free_page((unsigned long)page);
	}
	*pool = (struct ftrace_profile_pool){ .size = pool->size };
}
