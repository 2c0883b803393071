#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
# What the tests of perf stat's counts share. They print TAP.

export LC_ALL=C

# run_checks FUNCTION...: each in an empty directory, until a command of it fails.
run_checks() {
	local scratch name nr=0 result=2

	scratch=$(mktemp -d /tmp/perf-stat-checks.XXXXXX)
	for name; do
		mkdir "$scratch/$name"
		(
			cd "$scratch/$name" || exit 1
			set -E -o pipefail
			trap 'echo "failed: $BASH_COMMAND" >&2; tail -n 30 ./* >&2; exit 1' ERR
			"$name"
		) > "$scratch/log" 2>&1 < /dev/null

		case $? in
		0)
			echo "ok $((++nr)) $name"
			result=$((result == 1)) ;;
		2) echo "ok $((++nr)) $name # SKIP $(tail -n 1 "$scratch/log")" ;;
		*)
			echo "not ok $((++nr)) $name"
			sed 's/^/#: /' "$scratch/log"
			result=1 ;;
		esac
	done

	rm -rf "$scratch"
	echo "1..$nr"
	exit $result
}

skip() {
	echo "$1"
	exit 2
}

# same ACTUAL EXPECTED
same() {
	echo "got '$1', expected '$2'"
	[[ $1 && $1 == "$2" ]]
}

# holds EXPRESSION: in awk's arithmetic
holds() {
	echo "expected $1"
	awk "BEGIN { exit !($1) }"
}

# lines COUNT REGEX FILE
lines() {
	same "$(grep -Ec -- "$2" "$3" || true)" "$1"
}

# stat_exits STATUS ARGS...: perf stat, with its standard error in the file "err"
stat_exits() {
	local status=0

	perf stat "${@:2}" 2> err || status=$?
	same $status "$1"
}

# refused MESSAGE ARGS...
refused() {
	if perf stat "${@:2}" 2> err; then
		return 1
	fi
	grep -- "$1" err
}

# field N EVENT: from that event's first line in the CSV file "out"
field() {
	awk -F, -v n="$1" -v event="$2" '$3 == event || $3 == event ":u" { print $n; exit }' out
}

# repeat COUNT TEXT: a list with commas
repeat() {
	local list=$2 i

	for ((i = 1; i < $1; i++)); do
		list+=,$2
	done
	echo "$list"
}

# Sets $crowd to more groups than any PMU holds at once, or skips the test.
need_counters() {
	if [ -e /sys/bus/event_source/devices/cpu_atom ] ||
	   ! perf stat -x, -e '{cycles:u,cycles:u}' true 2>&1 | grep -q '^[0-9]*,,cycles'; then
		echo "1..0 # SKIP needs one kind of core, with two counters for cycles"
		exit 2
	fi

	# shellcheck disable=SC2034
	crowd=$(repeat 17 '{cycles:u,cycles:u}')
}
