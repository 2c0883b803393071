#!/bin/bash
# run: --icount
# Erratum 1292 under perf, on a program whose every instruction is known.
set -eu
cd "$(mktemp -d)"

loops=2000000
instructions=$((10 * loops + 5))
branches=$((2 * loops + 1))
as --defsym LOOPS=$loops -o loop.o "$(dirname "$0")/10-known-loop.S"
ld -o loop loop.o

row() { printf '%s\t%s\t%s\t%s\n' "$@"; }

# field N EVENT: from the first line of perf stat's CSV for that event
field() {
	awk -F, -v n="$1" -v event="$2" '$3 ~ "^" event "(:u)?$" { print $n; exit }' stat.csv
}

perf_stat() { perf stat -x, -o stat.csv --all-user "$@" ./loop 2>&- || true; }

# Prints where the instructions event of a perf command is, from the registers.
placement() {
	taskset -c 0 perf "$@" -e instructions:u -- amd-counter-of 0xc0
}

perf_stat -e instructions
row "instructions of a known loop" $instructions "$(field 1 instructions)" 0
row "counting event: counter, bits" "PMC2, bit 43" "$(placement stat -o /dev/null)" =
row "sampling event: counter, bits" "PMC0, bit 20" \
	"$(placement record -q -B -N --no-bpf-event --synth=no -c 1000000 -o /dev/null)" =
