#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record keeps every file that it names by the time
# shellcheck disable=SC2317 source-path=SCRIPTDIR

# shellcheck source=lib/fault_profiles.sh
. "$(dirname "$0")"/lib/fault_profiles.sh

# A clock that starts at the same time in every process, and advances by
# STEP_US at each reading. It makes perf meet the same hundredth of a second.
build_clock() {
	cc -fPIC -shared -o "$scratch/clock.so" -x c - <<-'EOF'
	#include <stdlib.h>
	#include <sys/time.h>

	int gettimeofday(struct timeval *now, void *zone)
	{
		static long us;

		now->tv_sec = 1000000000 + us / 1000000;
		now->tv_usec = us % 1000000;
		us += atol(getenv("STEP_US"));
		return 0;
	}
	EOF
}

# record STEP_US OPTIONS...: the program takes 2,800 faults, and fewer than 200 to start.
record() {
	STEP_US=$1 LD_PRELOAD=$scratch/clock.so perf record -B -N --no-bpf-event -o part \
		-e page-faults:u -c 1 "${@:2}" "$profiles/faults" 2000 0 0
}

# parts_hold RUNS: the files have the samples of that many runs.
parts_hold() {
	local part samples

	for part in part.*; do
		perf script -i "$part" -F period
	done > periods
	samples=$(wc -l < periods)
	echo "$samples samples in" part.*
	((samples >= $1 * 2800 && samples < $1 * 3000))
}

quick_switches_keep_every_sample() {
	record 1000 --switch-output=32K
	parts_hold 1
}

quick_switches_keep_the_newest_files() {
	record 1000 --switch-output=32K --switch-max-files=2
	same "$(find . -name 'part.*' | grep -cE '^./part.[0-9]{16}$')" 2
}

clock_set_back_keeps_the_older_file() {
	record 1000 --timestamp-filename
	record 1000 --timestamp-filename
	parts_hold 2
}

stopped_clock_gets_a_warning() {
	record 0 --timestamp-filename
	record 0 --timestamp-filename 2> warnings
	grep 'Replacing part\.[0-9]*: ' warnings
	parts_hold 1
}

setup_profiles every
build_clock || skip "Skip: cannot compile the clock"

check quick_switches_keep_every_sample every
check quick_switches_keep_the_newest_files every
check clock_set_back_keeps_the_older_file every
check stopped_clock_gets_a_warning every
finish_checks
