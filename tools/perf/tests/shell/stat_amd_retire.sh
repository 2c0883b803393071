#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat and AMD erratum 1292 (exclusive)

mode_file=/sys/bus/event_source/devices/cpu/retire_erratum
err=0

run_stat()
{
	output=$(perf stat "$@" 2>&1)
}

# stat_in MODE ARGS...
stat_in()
{
	echo "$1" > $mode_file
	shift
	run_stat "$@"
}

# expect_lines COUNT REGEX
expect_lines()
{
	if [ "$(grep -Ec -- "$2" <<< "$output")" != "$1" ]; then
		echo "Failed: expected $1 lines to match '$2' in:"
		echo "$output"
		err=1
	fi
}

# stat_beside EVENT ARGS...: while an older perf counts EVENT on all CPUs
stat_beside()
{
	echo auto > $mode_file
	output=$(perf stat -a -e "$1" -o /dev/null -- perf stat "${@:2}" 2>&1)
}

cpu_has_erratum()
{
	awk -F': ' '/^vendor_id/ { vendor = $2 } /^cpu family/ { family = $2 }
		    /^model\t/ { exit !(vendor == "AuthenticAMD" && family == 25 && $2 < 16) }
		    END { if (!vendor) exit 1 }' /proc/cpuinfo
}

if [ ! -d "${mode_file%/*}" ] || ! perf stat -e instructions true 2>/dev/null; then
	echo "Skip: cannot count instructions"
	exit 2
fi

if ! cpu_has_erratum; then
	echo "Another CPU gets no note, and is told to leave exact=1 out"
	run_stat -e instructions,branches true
	expect_lines 0 'Erratum'
	run_stat -e instructions/exact=1/ true
	expect_lines 1 'which this CPU does not have'
	exit $err
fi

if [ ! -e $mode_file ]; then
	echo "A kernel without the workaround is named as the cause"
	run_stat -e cycles,instructions true
	expect_lines 1 '^Erratum 1292: instructions ran uncorrected.*runs without the workaround'
	run_stat -e instructions/exact=1/ true
	expect_lines 1 'This CPU has AMD erratum 1292.*without the workaround'
	exit $err
fi

if [ ! -w $mode_file ]; then
	echo "Skip: changing the mode needs root"
	exit 2
fi

saved_mode=$(cat $mode_file)
data=$(mktemp /tmp/__perf_test.perf.data.XXXXX)
trap 'echo "$saved_mode" > $mode_file; rm -f "$data" "$data.old"' EXIT

if ! echo auto 2>/dev/null > $mode_file; then
	echo "A guest is told that it cannot correct"
	run_stat -e instructions true
	expect_lines 1 '^Erratum 1292: instructions ran uncorrected.*a guest cannot'
	for events in cpu/instructions,exact=1/ cycles,cpu/instructions,exact=1/; do
		run_stat -e $events true
		expect_lines 1 'under a hypervisor, exact=1 needs the boot option'
	done
	exit $err
fi

echo "A count that was corrected throughout gets no note"
stat_in auto -e cycles,instructions -r 2 sh -c 'true & wait'
expect_lines 0 'Erratum'
stat_in auto -e instructions -a -A true
expect_lines 0 'Erratum'

echo "One that was not gets it, whatever the cause"
stat_in off -e cycles,instructions true
expect_lines 1 '^Erratum 1292: instructions ran uncorrected.*exact=1'
stat_beside instructions -e instructions true
expect_lines 1 '^Erratum 1292: instructions ran uncorrected'

echo "So does one that lost the counter in a child, and in the first run only"
stat_in auto -e branches -r 2 sh -c \
	"[ -s $data ] || perf stat -e instructions -o $data true"
expect_lines 1 '^Erratum 1292: branches ran uncorrected'

echo "An exact=1 event that never ran is explained"
for modifier in u uD; do
	stat_beside cpu/branches,exact=1/D -e "cycles,cpu/instructions,exact=1/$modifier" true
	expect_lines 1 '^Erratum 1292: cpu/instructions,exact=1/uD? waited in vain'
	expect_lines 0 'uncorrected'
done

echo "A pinned event that was never enabled did not wait"
stat_in auto -D -1 -e cpu/instructions,exact=1/D true
expect_lines 1 'not counted'
expect_lines 0 'Erratum'

echo "One that failed on only some CPUs did"
if [ "$(nproc)" -gt 1 ]; then
	output=$(perf stat -C 1 -e cpu/branches,exact=1/D -o /dev/null -- \
		 perf stat -a -e cpu/instructions,exact=1/D true 2>&1)
	expect_lines 1 'waited in vain'
fi

echo "Without /proc the kernel cannot be asked, which is not a verdict"
if unshare -m true 2>/dev/null; then
	output=$(unshare -m sh -c 'mount -t tmpfs none /proc &&
				   perf stat -e instructions true' 2>&1)
	expect_lines 1 '^Erratum 1292: instructions may be too high; the kernel could not be asked'
	expect_lines 0 'uncorrected'
fi

echo "A recorded exact=1 count is trusted on a machine without the workaround"
stat_in auto record -o "$data" -e cpu/instructions,exact=1/ true
SYSFS_PATH=/dev/null run_stat report -i "$data"
expect_lines 1 '[0-9] +cpu/instructions,exact=1/'
expect_lines 0 'Erratum'

echo "Any other recorded count has no verdict"
stat_in off record -o "$data" -e cycles,instructions true
run_stat report -i "$data"
expect_lines 1 '^Erratum 1292: instructions may be too high'

echo "The events that lost the counter are named, by the mode they were opened in"
stat_in auto -e branches,cycles,instructions,r1000000c7,r1c7,branch-loads \
	sh -c "echo off > $mode_file"
expect_lines 1 '^Erratum 1292: branches, r1000000c7, branch-loads ran uncorrected.*exact=1'

echo "exact=1 outranks instructions, and a misplaced one is explained"
stat_in auto -I 100 -e instructions,cpu/branches,exact=1/,cpu/cycles,exact=1/ true
expect_lines 1 '^Erratum 1292: instructions ran uncorrected'
expect_lines 1 'exact=1 is only for the retire events'

echo "Two exact=1 events in a group are explained, and the one that ran is not named"
stat_in auto -e '{cpu/instructions,exact=1/,cpu/branches,exact=1/}' true
expect_lines 1 'cannot share a group.*both need it for exact=1'
expect_lines 0 'uncorrected'

echo "A group that strict mode refuses is explained"
stat_in strict -e '{instructions,branches}' true
expect_lines 1 "^instructions and branches cannot share a group.*'strict'"
expect_lines 0 'uncorrected'

echo "CSV and JSON keep their shape"
stat_in auto -x, -e instructions,branches true
expect_lines 2 .
stat_in auto -j -e instructions,branches true
expect_lines 0 '^[^{]'

echo "perf record says why exact=1 cannot sample"
output=$(perf record -o /dev/null -e cpu/instructions,exact=1/ true 2>&1)
expect_lines 1 'exact=1 cannot sample'

exit $err
