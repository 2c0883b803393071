#!/bin/bash
# How often the 95% interval of a real recording holds the true share, 30%.
# The period equals the program's loop, where the interval has no slack.
# run: host
set -euo pipefail
recordings=200 least=88

# Starting perf takes the guest seconds, so it is told to begin a new file after
# each run of the program instead. Every run draws its own random periods.
# shellcheck disable=SC2016
truecount run --timeout 3000 -- perf record -q -B -N --no-bpf-event --synth=no -o coverage \
	--switch-output=signal -e page-faults:u -c 10 --random-period bash -ec '
	shopt -s nullglob
	for ((run = 1; run <= $0; run++)); do
		known-split 300
		kill -USR2 $PPID
		until files=(coverage.*); ((${#files[@]} == run)); do
			sleep 0.05
		done
	done' $recordings

for file in coverage.*; do
	perf report -i "$file" --stdio -q --confidence -t , -F overhead,sym \
		--symbols three_tenths,seven_tenths --percentage relative 2>/dev/null
	rm "$file"
done | awk -F, -v recordings=$recordings -v least=$least '
	/three_tenths/ { seen++; held += $2 + 0 <= 30 && 30 <= $3 + 0 }
	END {
		percent = 100 * held / seen
		printf "95%% intervals that hold the truth, of %d (at least %d%%)\t%.1f%%\t-\n",
			seen, least, percent
		if (seen != recordings || percent < least) {
			print held " of " seen " intervals hold the truth" >"/dev/stderr"
			exit 1
		}
	}'
