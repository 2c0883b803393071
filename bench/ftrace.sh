# shellcheck shell=bash
# run: --icount --cpus 1
# What the function profiler costs, in guest instructions and in memory.
set -eu
cd /sys/kernel/tracing

bare=$(ftrace_cost)
printf 'getppid, nothing traced: instructions\t%d\t1\n' "$bare"

# added WHAT LIMIT
added() {
	printf 'getppid, %s: instructions added\t%d\t%s\n' "$1" $(($(ftrace_cost) - bare)) "$2"
}

free_kib() {
	# Let RCU finish what it is freeing.
	sleep 2
	echo 1 >/proc/sys/vm/stat_refresh
	awk '$1 == "nr_free_pages" || $1 == "count:" { pages += $2 } END { print pages * 4 }' \
		/proc/zoneinfo
}

# reading WHAT
reading() {
	local rows

	echo 0 >function_profile_enabled
	rows=$(($(wc -l <trace_stat/function0) - 2))
	printf 'profile of %s: rows\t%d\t-\n' "$1" $rows
	printf 'profile of %s: instructions to read a row\t%d\t-\n' "$1" \
		$(($(ftrace_cost trace_stat/function0) / rows))
}

# The graph tracer goes first, so that its shadow stacks are not the profiler's memory.
echo '*sys_getppid' >set_ftrace_filter
echo function_graph >current_tracer
added 'function_graph on one function' -
echo >set_ftrace_filter
added 'function_graph on every function' -
echo nop >current_tracer

echo '*sys_getppid' >set_ftrace_filter
free_kib >/dev/null
before=$(free_kib)
echo 1 >function_profile_enabled
printf 'profiler memory for each CPU, KiB\t%d\t2\n' $((before - $(free_kib)))
added 'profiler on one function' 1.10

echo >set_ftrace_filter
added 'profiler on every function' 1.00

# Later functions go ahead of getppid's in their hash buckets.
ls -lR /proc/self/fd /sys/kernel/mm /dev >/dev/null
added 'profiler on every function, after other work' 1.00
reading 'much work'

echo 1 >function_profile_enabled
reading 'one write'
