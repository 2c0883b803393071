#!/bin/bash
# What --confidence and the gmon export cost next to a plain perf report, on the
# host: the least CPU time of several runs that take turns, and the peak memory.
# run: host
set -euo pipefail
runs=11

# shellcheck disable=SC2016
truecount run --timeout 3000 -- bash -ec 'for samples in 100000 1000000; do
	for chains in "" -g; do
		perf record -q -N -o "cost$chains-$samples.data" -e page-faults:u -c 1 $chains \
			report-spread $samples
	done
done'

# measure FILE TITLE
measure() {
	for ((run = 0; run < runs; run++)); do
		report-usage perf report -i "$1" --stdio
		report-usage perf report -i "$1" --stdio --confidence
		report-usage perf data convert -i "$1" --to-gmon gmon --force
	done | awk -v title="$2" '
		{ i = NR % 3 }
		!(i in ms) || $1 < ms[i] { ms[i] = $1 }
		$2 > mib[i] { mib[i] = $2 }
		function row(name, value) { print title ": " name "\t" value "\t-" }
		END {
			row("perf report, ms", ms[1])
			row("--confidence / report (at most 1.05)", sprintf("%.3f", ms[2] / ms[1]))
			row("--to-gmon / report (at most 1)", sprintf("%.3f", ms[0] / ms[1]))
			row("perf report, MiB", mib[1])
			row("--to-gmon, MiB", mib[0])
			print title ":", ms[2] / ms[1], ms[0] / ms[1], mib[0] >>"cost.figures"
		}'
	rm -r "$1" gmon
}

for samples in 100000 1000000; do
	measure cost-$samples.data "$samples samples"
	measure cost-g-$samples.data "$samples call chains"
done

# Ten times the samples, at the same addresses, may not take a quarter more memory.
awk '{ mib[NR] = $NF }
	$(NF - 2) > 1.05 || $(NF - 1) > 1 || (NR > 2 && $NF > 1.25 * mib[NR - 2]) {
		print "over a limit:", $0 >"/dev/stderr"
		bad = 1
	}
	END { exit bad }' cost.figures
