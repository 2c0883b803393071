#!/bin/bash
# run: --machine vermeer --cpus 1 --icount
# Plain perf stat has more events than there are counters. The truth is a run
# with the one event alone.
set -eu
cd "$(mktemp -d)"

# count EVENT PERF_ARGS...
count() {
	perf stat -x, -o stat.csv --all-user "${@:2}" 2>stat.log
	awk -F, -v event="$1" '$3 == event { print $1; exit }' stat.csv
}

# row NAME TOLERANCE EVENT COMMAND...
row() {
	printf 'plain perf stat, %s of %s\t%s\t%s\t%s\n' "$3" "$1" \
		"$(count "$3" -e "$3" -- "${@:4}")" "$(count "$3" -- "${@:4}")" "$2"
}

# Each tolerance is over five standard deviations of the shuffle.
# shellcheck disable=SC2016
row "a shell loop" 8 instructions sh -c 'for i in $(seq 2000); do /bin/true; done'
row "a loop of 24 ms" 15 branch-misses resonant-counts
