# shellcheck shell=bash
# A shell loop of programs that each end before their first sample is due.
# run: --cpus 1 --icount
set -e -o pipefail
cd /tmp

frequency=499
option=--random-period
[[ -e /sys/bus/event_source/devices/software/random_period ]] || option=--no-random-period

# The truth is the scheduler's own account of the CPU time, which "times" prints.
perf record -q -B -N --no-bpf-event --synth=no -o perf.data $option -e cpu-clock -F $frequency \
	bash -c 'for ((i = 0; i < 100; i++)); do /bin/true; done; times' >cpu-time
truth=$(tr ms '  ' <cpu-time | awk -v hz=$frequency '{ s += $2 + $4 } END { printf "%.0f", s * hz }')
printf 'samples of a shell loop that runs 100 programs\t%s\t%s\t45\n' \
	"$truth" "$(perf script -i perf.data -F tid | wc -l)"
