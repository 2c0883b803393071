// SPDX-License-Identifier: GPL-2.0
/*
 * Has calls reach the function profiler, and accounts for those that are not
 * simply timed from entry to return.
 */
#include <linux/cleanup.h>
#include <linux/ftrace.h>
#include <linux/rcupdate.h>

#include <trace/events/sched.h>

#include "ftrace_profile_call.h"

/* Covers the setup, and every change of the mode. It nests outside ftrace_lock. */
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

struct fgraph_slot ftrace_profile_slot __read_mostly;

static struct fgraph_ops profiler_gops;
static bool watching_sleep;
static bool shared_fgraph;
static u32 attach_generation;

/**
 * ftrace_profile_enter_general - begin a call that the inline code cannot
 * @trace: from fgraph
 * @mode: the mode now, without FTRACE_PROFILE_NO_OWN_TIME
 *
 * Return: 1 if the call's return is wanted.
 */
int ftrace_profile_enter_general(struct ftrace_graph_ent *trace, unsigned long mode)
{
	struct fgraph_task_times *times = fgraph_task_times(current);
	struct ftrace_profile_call *call;

	if (!mode || !ftrace_profile_task_is_wanted())
		return 0;

	call = ftrace_profile_begin(trace->func);
	if (!call)
		return 0;

	call->mode = mode;
	call->start = ftrace_profile_clock(ftrace_profile_read_moment(times), mode);
	return 1;
}

/**
 * ftrace_profile_return_general - end a call that the inline code cannot
 * @trace: from fgraph
 * @mode: the mode now
 */
void ftrace_profile_return_general(struct ftrace_graph_ret *trace, unsigned long mode)
{
	struct fgraph_task_times *times = fgraph_task_times(current);
	struct ftrace_profile_moment moment;
	unsigned long flags;
	s64 self_time;

	if (!mode)
		return;

	raw_local_irq_save(flags);
	moment = ftrace_profile_read_moment(times);
	self_time = ftrace_profile_end(trace->func, mode, moment);
	ftrace_profile_exclude_call(times, ftrace_profile_less_excluded(moment), self_time);
	raw_local_irq_restore(flags);
}

static void count_overrun(unsigned long ip)
{
	if (ftrace_profile_read_mode() && ftrace_profile_task_is_wanted() &&
	    ftrace_profile_hit(ip))
		ftrace_profile_drop(FTRACE_PROFILE_OVERRUN);
}

/*
 * @prev still makes calls after this, whose time may be excluded. Sleep is taken
 * by the clock that leaves that out, or it would be subtracted twice.
 *
 * A sleep that began before the probe was in place adds nonsense, which no call
 * can tell: those that look at the total began afterwards.
 */
static void count_sleep(void *data, bool preempt, struct task_struct *prev,
			struct task_struct *next, unsigned int prev_state)
{
	struct ftrace_profile_table *table = ftrace_profile_this_table();
	struct fgraph_task_times untraced = {};
	struct fgraph_task_times *from = prev->ret_stack ? fgraph_task_times(prev) : &untraced;
	struct fgraph_task_times *to = next->ret_stack ? fgraph_task_times(next) : &untraced;
	u64 excluded, now, woken;

	WRITE_ONCE(table->switch_from, NULL);
	if (to != &untraced) {
		/* First, so that an NMI is in the sleep or is excluded */
		WRITE_ONCE(table->switch_to, to);
		WRITE_ONCE(table->switch_from, prev);
	}

	/*
	 * One reading for both tasks. Time that was stolen between two would be in
	 * @next's sleep, and be excluded from it again with @prev's call in flight.
	 * An NMI must be in all the values, or in none.
	 */
	do {
		excluded = READ_ONCE(from->excluded);
		now = sched_clock_noinstr();
		WRITE_ONCE(from->asleep_since, now - excluded);
		woken = now - READ_ONCE(to->excluded);
	} while (unlikely(excluded != READ_ONCE(from->excluded)));

	to->slept += woken - to->asleep_since;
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
	int cpu;

	if (!watching_sleep)
		return;

	unregister_trace_sched_switch(count_sleep, NULL);
	tracepoint_synchronize_unregister();
	for_each_possible_cpu(cpu)
		per_cpu(ftrace_profile_tables, cpu).switch_from = NULL;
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

	shared_fgraph = READ_ONCE(ftrace_graph_active);
	/* The one that this registration begins, if no other comes first */
	attach_generation = READ_ONCE(fgraph_generation) + 1;
	ftrace_profile_set_callbacks(gops);
	ret = register_ftrace_graph(gops);
	if (ret)
		return ret;

	ret = watch_sleep(options);
	if (ret) {
		unregister_ftrace_graph(gops);
		return ret;
	}

	fgraph_describe_slot(&ftrace_profile_slot, gops, sizeof(struct ftrace_profile_call));
	fgraph_set_overrun_func(gops, count_overrun);
	set_mode(mode_of(options));
	return 0;
}

/**
 * ftrace_profile_shared_fgraph - tell whether the profiler has had fgraph to itself
 *
 * Return: true if there was another user at any time during this profile.
 */
bool ftrace_profile_shared_fgraph(void)
{
	return shared_fgraph ||
	       (ftrace_profile_mode && READ_ONCE(fgraph_generation) != attach_generation);
}

/**
 * ftrace_profile_detach - stop profiling, and wait until the tables are still
 * @gops: what was attached
 */
void ftrace_profile_detach(struct fgraph_ops *gops)
{
	shared_fgraph = ftrace_profile_shared_fgraph();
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
