# shellcheck shell=bash disable=SC2154
# Upstream's tests of perf stat, which have to pass on both kernels alike.
cases=('perf stat tests' 'perf stat CSV output' 'perf stat csv summary' 'perf stat JSON output'
	'perf stat STD output' 'perf stat metrics (shadow stat)' 'perf stat events uniquifying'
	'Synthesize stat' 'Parse and process metrics' 'Event expansion for cgroups' 'Tool PMU'
	'Event groups' 'Event times' 'perf all metrics test' 'perf all metricgroups test'
	'perf stat metrics --for-each-cgroup')

for kernel in --stock --base=$BASE; do
	passes "$kernel" --timeout 3000 -- sh -c 'cd /tmp && perf_test --sequential "$@"' sh "${cases[@]}"
done
