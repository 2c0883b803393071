// SPDX-License-Identifier: GPL-2.0
/*
 * The function profiler's callbacks for durations without its own time.
 *
 * A callback reads the clock at both of its ends, and excludes what lies
 * between. That takes in everything that varies: the options, the pid filter,
 * the lookup, the statistics and their cache misses. What is left runs the same
 * way for every call, and is known from the calibration:
 *
 *	trampoline  [ entry ]  trampoline  function  trampoline  [ return ]  trampoline
 *	 outside    measured     inside               inside      measured    outside
 *
 * Interrupts are off in between, so that none is taken for the profiler's.
 */
#include "ftrace_profile_clock.h"

/* This overwrites what an NMI has excluded since @moment, as all of that NMI is. */
static __always_inline void exclude_since(struct fgraph_task_times *times,
					  struct ftrace_profile_moment moment, s64 more,
					  unsigned long flags)
{
	u64 measured;

	if (!raw_irqs_disabled_flags(flags))
		moment.now -= ftrace_profile_setup.calibration.unmasking;

	measured = sched_clock_noinstr() - moment.now;
	more += measured;
	WRITE_ONCE(times->excluded, moment.excluded + more);
	ftrace_profile_exclude_from_next(more);
	raw_cpu_add(ftrace_profile_tables.own_time, measured);
}

/**
 * ftrace_profile_enter_own_time - begin a call, and exclude the time that takes
 * @trace: from fgraph
 * @mode: the mode now
 *
 * Return: 1 if the call's return is wanted.
 */
int ftrace_profile_enter_own_time(struct ftrace_graph_ent *trace, unsigned long mode)
{
	struct fgraph_task_times *times = fgraph_task_times(current);
	struct ftrace_profile_call *call = NULL;
	struct ftrace_profile_moment moment;
	unsigned long flags;

	raw_local_irq_save(flags);
	moment = ftrace_profile_read_moment(times);

	if (ftrace_profile_task_is_wanted() || mode & FTRACE_PROFILE_ANY_TASK)
		call = ftrace_profile_begin(trace->func);
	if (unlikely(!call)) {
		raw_local_irq_restore(flags);
		return 0;
	}

	call->mode = mode;
	call->start = ftrace_profile_clock(moment, mode | FTRACE_PROFILE_NO_OWN_TIME);
	exclude_since(times, moment, ftrace_profile_setup.calibration.inside, flags);
	raw_local_irq_restore(flags);

	return 1;
}

/**
 * ftrace_profile_return_own_time - end a call, and exclude the time that takes
 * @trace: from fgraph
 * @mode: the mode now
 */
void ftrace_profile_return_own_time(struct ftrace_graph_ret *trace, unsigned long mode)
{
	struct fgraph_task_times *times = fgraph_task_times(current);
	struct ftrace_profile_moment moment;
	unsigned long flags;
	s64 self_time;

	raw_local_irq_save(flags);
	moment = ftrace_profile_read_moment(times);

	self_time = ftrace_profile_end(trace->func, mode, moment);
	raw_cpu_inc(ftrace_profile_tables.own_calls);
	exclude_since(times, moment, self_time + ftrace_profile_setup.calibration.outside, flags);
	raw_local_irq_restore(flags);
}
