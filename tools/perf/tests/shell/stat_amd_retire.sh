#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# perf stat and AMD erratum 1292 (exclusive)

mode_file=/sys/bus/event_source/devices/cpu/retire_erratum
err=0

if ! saved_mode=$(cat $mode_file 2>/dev/null); then
	echo "Skip: no workaround for erratum 1292 on this CPU or kernel"
	exit 2
fi

# stat_in MODE ARGS...
stat_in()
{
	echo "$1" > $mode_file
	shift
	output=$(perf stat "$@" 2>&1)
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

if [ ! -w $mode_file ]; then
	echo "Skip: changing the mode needs root"
	exit 2
fi

trap 'echo "$saved_mode" > $mode_file' EXIT

if ! echo auto 2>/dev/null > $mode_file; then
	stat_in off -e cycles,cpu/instructions,exact=1/ true
	expect_lines 1 'under a hypervisor, exact=1 needs the boot option'
	exit $err
fi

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
