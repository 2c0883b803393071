# shellcheck shell=bash disable=SC2154
# Upstream's tests of perf stat, with our perf, which have to pass on both kernels alike.
# Those of all metrics and metric groups need PMUs that the emulated machine lacks.
cases=('perf stat tests' 'perf stat CSV output' 'perf stat csv summary' 'perf stat JSON output'
	'perf stat STD output' 'perf stat metrics (shadow stat)' 'perf stat events uniquifying'
	'perf stat metrics --for-each-cgroup' 'Synthesize stat' 'Parse and process metrics'
	'Event expansion for cgroups' 'Tool PMU' 'Event times')

for kernel in --stock --base=$BASE; do
	passes "$kernel" --timeout 3000 -- sh -c 'cd /tmp && perf_test --sequential "$@"' sh "${cases[@]}"
done
