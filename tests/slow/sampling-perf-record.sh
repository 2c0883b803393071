# shellcheck shell=bash
# The record cases of "perf test" end on the patched kernel as they do on stock.
cases=('perf record tests' 'PERF_RECORD_' 'perf record sideband' 'record weak terms'
	'Software clock events period' 'Breakpoint overflow' 'Breakpoint accounting'
	'Event times' 'Track with sched_switch' 'Read backward ring buffer')

# One at a time, or the breakpoint cases compete for the debug registers.
# The cases sample in real time, at a rate that would leave the guest none.
throttle='cd /proc/sys/kernel && echo 25 >perf_cpu_time_max_percent &&
	echo 500 >perf_event_max_sample_rate && cd /tmp'
verdicts() {
	guest --machine vermeer --timeout 3000 "$@" -- \
		sh -c "$throttle && perf_test --sequential \"\$@\"" sh "${cases[@]}" |
		tee "perf-test$*.log" | grep -E '^(not )?ok'
}

same_as_stock() {
	verdicts --stock >stock.tap
	verdicts >patched.tap
	paste stock.tap patched.tap | awk -F'\t' '
		{
			name = $1
			sub(/^(not )?ok [0-9]+ /, "", name)
			sub(/ # SKIP/, ", skipped", name)
			print ($1 == $2 ? "ok " : "not ok ") NR, name ($1 ~ /^not/ ? ", failing" : "")
		}
		END { print "1.." NR }'
}

judge pass same_as_stock
