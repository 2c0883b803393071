#!/bin/bash
# How often the 95% interval of a real recording holds the true share, 30%.
# The period equals the program's loop, where the interval has no slack.
# run: host
set -euo pipefail
recordings=200 least=88

# shellcheck disable=SC2016
truecount run --timeout 3000 -- bash -ec 'for i in $(seq "$0"); do
	perf record -q -B -N --no-bpf-event -o "coverage-$i.data" \
		-e page-faults:u -c 10 --random-period known-split 300
done' $recordings

for file in coverage-*.data; do
	perf report -i "$file" --stdio -q --confidence -t , -F overhead,sym \
		--symbols three_tenths,seven_tenths --percentage relative
	rm "$file"
done | awk -F, -v recordings=$recordings -v least=$least '
	/three_tenths/ { held += $2 + 0 <= 30 && 30 <= $3 + 0 }
	END {
		percent = 100 * held / recordings
		printf "95%% intervals that hold the truth, of %d (at least %d%%)\t%.1f%%\t-\n",
			recordings, least, percent
		if (percent < least)
			print "only " percent "% of the intervals hold the truth" >"/dev/stderr"
		exit percent < least
	}'
