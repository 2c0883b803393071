#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf record -z keeps every sample
# shellcheck disable=SC2317 source-path=SCRIPTDIR

# shellcheck source=lib/fault_profiles.sh
. "$(dirname "$0")"/lib/fault_profiles.sh

# record_noise FAULTS OPTIONS...: there is under 1 MB, so perf reads it just once.
record_noise() {
	perf record -B -N --no-bpf-event -z --per-thread -m 1024 --mmap-flush=1M \
		-e page-faults:u -c 1 -d --call-graph dwarf "${@:2}" "$scratch/noise" "$1"
}

# A block of zstd holds 128 KB, or 15 of these samples.
noise_is_whole() {
	for faults in 16 20 24 28 32 36; do
		record_noise "$faults" -o noisy
		perf script -i noisy -F addr > addresses 2> warnings
		same "$(grep -c '^ *10000000\b' addresses)" "$faults"
		same "warnings: $(cat warnings)" "warnings: "
	done
}

# One of two cuts may fall between samples, but not both.
cut_stream_gets_a_warning() {
	record_noise 50 -o - > whole
	truncate_pipe whole 0 > half
	truncate_pipe half 0 > quarter
	for part in half quarter; do
		perf script -i - -F addr < "$part" > /dev/null
	done 2> warnings
	grep 'compressed data ends within a record' warnings
}

perf version --build-options | grep -q 'zstd: .* on ' || skip "Skip: no zstd"
setup_profiles compressed
build_noise "$scratch" || skip "Skip: cannot compile the workload"

check noise_is_whole compressed
check cut_stream_gets_a_warning compressed
finish_checks
