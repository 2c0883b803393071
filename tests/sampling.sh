# shellcheck shell=bash
# Random and per-thread periods. Milan's overcount would hide a resonance.
machine=(--machine vermeer --icount --timeout 1800)
selftests=(run_kselftest.sh)
for name in swevent_period random_period random_period_bias per_thread_period throttled_timer; do
	selftests+=(-t "perf_events:$name")
done
[[ $BASE != 6.12 ]] || export RIGHT_ON_STOCK=no_timer_stays

kunit perf_random_period
passes "${machine[@]}" -- "${selftests[@]}"
fails_on_stock "${machine[@]}" -- "${selftests[@]}"

passes -- perf_test 'random and per-thread periods'
passes -- "${root:?}/tests/sampling-perf" patched
passes --stock -- "$root/tests/sampling-perf" stock
