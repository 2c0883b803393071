// SPDX-License-Identifier: GPL-2.0
/*
 * Has calls reach the function profiler, and accounts for those that are not
 * simply timed from entry to return.
 */
#include <linux/cleanup.h>
#include <linux/rcupdate.h>

#include <trace/events/sched.h>

#include "ftrace_profile_call.h"

DEFINE_MUTEX(ftrace_profile_mutex);
struct ftrace_profile_setup ftrace_profile_setup __read_mostly;
unsigned long ftrace_profile_mode __read_mostly;

static void set_mode(unsigned long mode)
{
	/* Pairs with ftrace_profile_read_mode() */
	smp_store_release(&ftrace_profile_mode, mode);
}

/*
 * Callbacks that saw the profiler on still write to it. They have preemption
 * disabled, but on some architectures RCU may not be watching them.
 */
static void wait_for_callbacks(void)
{
	synchronize_rcu();
	synchronize_rcu_tasks_rude();
}

#ifdef CONFIG_FUNCTION_GRAPH_TRACER

#include "ftrace_profile_clock.h"

static struct fgraph_ops profiler_gops;
static bool watching_sleep;

/**
 * ftrace_profile_enter_adjusted - begin a call while an option is set
 * @ip: the function
 * @idx: the profiler's index in fgraph
 * @mode: the mode now, without FTRACE_PROFILE_NO_OWN_TIME
 *
 * Return: 1 if the call's return is wanted.
 */
int ftrace_profile_enter_adjusted(unsigned long ip, int idx, unsigned long mode)
{
	struct fgraph_task_times *times = fgraph_task_times(current);
	struct ftrace_profile_call *call;

	if (!mode || !ftrace_profile_task_is_wanted())
		return 0;

	call = ftrace_profile_begin(ip, idx);
	if (!call)
		return 0;

	call->mode = mode;
	call->start = ftrace_profile_clock(ftrace_profile_read_moment(times), mode);
	return 1;
}

/**
 * ftrace_profile_return_adjusted - end a call that the inline code cannot
 * @ip: the function
 * @idx: the profiler's index in fgraph
 * @mode: the mode now, without FTRACE_PROFILE_NO_OWN_TIME
 */
void ftrace_profile_return_adjusted(unsigned long ip, int idx, unsigned long mode)
{
	struct fgraph_task_times *times = fgraph_task_times(current);
	unsigned long flags;
	s64 self_time;

	if (!mode)
		return;

	raw_local_irq_save(flags);
	self_time = ftrace_profile_end(ip, idx, mode, ftrace_profile_read_moment(times));
	times->excluded += self_time;
	raw_local_irq_restore(flags);
}

static void count_overrun(unsigned long ip)
{
	if (ftrace_profile_read_mode() && ftrace_profile_task_is_wanted() &&
	    ftrace_profile_hit(ip))
		ftrace_profile_drop(FTRACE_PROFILE_OVERRUN);
}

/*
 * The total means nothing while its task is switched out, or if only one end of
 * a sleep was seen. No call can tell: it began after the probe was in place.
 */
static void count_sleep(void *data, bool preempt, struct task_struct *prev,
			struct task_struct *next, unsigned int prev_state)
{
	u64 now = sched_clock_noinstr();

	if (prev->ret_stack)
		fgraph_task_times(prev)->slept -= now;
	if (next->ret_stack)
		fgraph_task_times(next)->slept += now;
}

/* It lasts until the profile ends, for the calls that are in flight. */
static int watch_sleep(unsigned long options)
{
	int ret;

	if (watching_sleep || !(options & FTRACE_PROFILE_NO_SLEEP_TIME))
		return 0;

	ret = register_trace_sched_switch(count_sleep, NULL);
	watching_sleep = !ret;
	return ret;
}

static void stop_watching_sleep(void)
{
	if (watching_sleep)
		unregister_trace_sched_switch(count_sleep, NULL);
	watching_sleep = false;
}

static unsigned long mode_of(unsigned long options)
{
	return FTRACE_PROFILE_ON | (options & ~FTRACE_PROFILE_TEXT_OFFSET);
}

/**
 * ftrace_profile_attach - begin to profile the functions in a filter
 * @gops: has the filter. Only one may be attached at a time.
 * @options: how to profile them
 *
 * Return: 0 or a negative error.
 */
int ftrace_profile_attach(struct fgraph_ops *gops, unsigned long options)
{
	int ret;

	ftrace_profile_set_callbacks(gops);
	ret = register_ftrace_graph(gops);
	if (ret)
		return ret;

	ret = watch_sleep(options);
	if (ret) {
		unregister_ftrace_graph(gops);
		return ret;
	}

	fgraph_set_overrun_func(gops, count_overrun);
	set_mode(mode_of(options));
	return 0;
}

/**
 * ftrace_profile_detach - stop profiling, and wait until the tables are still
 * @gops: what was attached
 */
void ftrace_profile_detach(struct fgraph_ops *gops)
{
	set_mode(0);
	unregister_ftrace_graph(gops);
	wait_for_callbacks();
	stop_watching_sleep();
}

int ftrace_profile_start_calls(unsigned long options)
{
	ftrace_ops_set_global_filter(&profiler_gops.ops);
	return ftrace_profile_attach(&profiler_gops, options);
}

int ftrace_profile_change_calls(unsigned long options)
{
	unsigned long epoch = round_down(ftrace_profile_mode, FTRACE_PROFILE_EPOCH);
	unsigned long changed = ftrace_profile_mode ^ options;
	int ret;

	ret = watch_sleep(options);
	if (ret)
		return ret;

	/* What a child hands to its parent depends on all the timing options. */
	if (changed & (options & FTRACE_PROFILE_SELF_TIME ? FTRACE_PROFILE_TIMING :
							    FTRACE_PROFILE_EXCLUDING))
		epoch += FTRACE_PROFILE_EPOCH;

	set_mode(epoch | mode_of(options));
	return 0;
}

void ftrace_profile_stop_calls(void)
{
	ftrace_profile_detach(&profiler_gops);
}

#else /* !CONFIG_FUNCTION_GRAPH_TRACER */

static void count_hit(unsigned long ip, unsigned long parent_ip, struct ftrace_ops *ops,
		      struct ftrace_regs *fregs)
{
	guard(preempt_notrace)();

	if (ftrace_profile_read_mode() && ftrace_profile_task_is_wanted())
		ftrace_profile_hit(ip);
}

static struct ftrace_ops profiler_ops __read_mostly = {
	.func	= count_hit,
};

int ftrace_profile_start_calls(unsigned long options)
{
	int ret;

	ftrace_ops_set_global_filter(&profiler_ops);
	ret = register_ftrace_function(&profiler_ops);
	if (!ret)
		set_mode(FTRACE_PROFILE_ON);

	return ret;
}

int ftrace_profile_change_calls(unsigned long options)
{
	return 0;
}

void ftrace_profile_stop_calls(void)
{
	set_mode(0);
	unregister_ftrace_function(&profiler_ops);
	wait_for_callbacks();
}

#endif /* CONFIG_FUNCTION_GRAPH_TRACER */
