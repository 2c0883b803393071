#!/bin/bash
# SPDX-License-Identifier: GPL-2.0
#
# Recordings of a program that takes a given number of page faults in each of
# its functions, and a way to run checks on them.
#
# PERF_FAULT_PROFILES names a directory that build_faults and record_faults
# have filled before, perhaps with another perf or kernel. Nothing is recorded
# then. PERF_TEST_VMLINUX names the recorded kernel, if perf cannot find it.

export LC_ALL=C PERF_CONFIG=/dev/null

# build_faults DIR: the program's arguments are the faults of hot(), warm() and
# cloned.isra.0(). Its library always takes 600 in lib_hot(), 200 in lib_warm().
build_faults() {
	local cc=(cc -O1 -fno-omit-frame-pointer -fno-optimize-sibling-calls "-Wl,--build-id")
	local link=("${cc[@]}" "$1/faults.o" -L"$1" -lfaults "-Wl,-rpath,\$ORIGIN")

	cat > "$1/faults.c" <<-'EOF'
	#include <stdlib.h>
	#include <sys/mman.h>
	#include <unistd.h>

	#define PAGES 256
	#define FAULTS(name) __attribute__((noinline)) void name(long n) { \
		long size = getpagesize(); \
		char *pages = mmap(0, PAGES * size, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0); \
		for (long i = 0; i < n; i++) { \
			if (i % PAGES == 0) \
				madvise(pages, PAGES * size, MADV_DONTNEED); \
			(void)*(volatile char *)(pages + i % PAGES * size); \
		} \
		munmap(pages, PAGES * size); \
	}

	#ifdef LIBRARY
	FAULTS(lib_hot)
	FAULTS(lib_warm)
	#else
	void lib_hot(long n), lib_warm(long n);
	static void cloned(long n) __asm__("cloned.isra.0");
	FAULTS(hot)
	FAULTS(warm)
	static FAULTS(cloned)
	__attribute__((noinline)) void often(long n) { hot(n - n / 4); }
	__attribute__((noinline)) void seldom(long n) { hot(n / 4); }

	int main(int argc, char **argv)
	{
		often(atol(argv[1]));
		seldom(atol(argv[1]));
		warm(atol(argv[2]));
		cloned(atol(argv[3]));
		lib_hot(600);
		lib_warm(200);
		return 0;
	}
	#endif
	EOF

	"${cc[@]}" -DLIBRARY -fPIC -shared -o "$1/libfaults.so" "$1/faults.c" &&
	"${cc[@]}" -fPIE -c -o "$1/faults.o" "$1/faults.c" &&
	"${link[@]}" -pie -o "$1/faults" &&
	"${link[@]}" -no-pie -o "$1/absolute" &&
	"${link[@]}" -no-pie -rdynamic -s -o "$1/stripped" &&
	build_stacks "$1" && build_module "$1" && build_no_precise "$1" && build_slow_reads "$1"
}

# build_stacks DIR: the program recurses as deep as its argument says. It then
# takes 100 faults in each of a signal handler, the last call of an inlined
# function, and a call that is the last instruction of last_call().
build_stacks() {
	local cc=(cc -O1 -g -fno-omit-frame-pointer -fno-optimize-sibling-calls
		  -fno-toplevel-reorder -falign-functions=1 -o "$1/stacks" "$1/stacks.c")

	cat > "$1/stacks.c" <<-'EOF'
	#include <signal.h>
	#include <stdlib.h>
	#include <sys/mman.h>
	#include <unistd.h>

	#define NOINLINE __attribute__((noinline))
	#define FAULTS do { \
		long size = getpagesize(); \
		char *pages = mmap(0, 100 * size, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0); \
		for (long i = 0; i < 100; i++) \
			(void)*(volatile char *)(pages + i * size); \
	} while (0)

	volatile int sink;
	NOINLINE void handler(int sig) { FAULTS; }
	NOINLINE void returns(void) { FAULTS; }
	NOINLINE __attribute__((noreturn)) void exits(void) { FAULTS; _exit(0); }
	static inline __attribute__((always_inline)) void inlined_call(void) { returns(); }
	NOINLINE void last_call(void) { exits(); }
	NOINLINE void never_runs(void) { sink = 1; }

	NOINLINE void descend(int depth)
	{
		if (depth)
			descend(depth - 1);
		raise(SIGUSR1);
		inlined_call();
		sink = 2;
		if (sink)
			last_call();
	}

	int main(int argc, char **argv)
	{
		signal(SIGUSR1, handler);
		descend(atoi(argv[1]));
		return 1;
	}
	EOF

	# A shared C library has no symbol for the code that a signal handler returns to.
	"${cc[@]}" -static 2> /dev/null || "${cc[@]}"
}

# build_module DIR: a relocatable file with a note before its text, as a kernel
# module has, and a program that takes 100 faults in it.
build_module() {
	cat > "$1/module.c" <<-'EOF'
	__attribute__((aligned(4096))) void touch(volatile char *page) { (void)*page; }
	EOF

	cc -O1 -g -r -nostdlib -Wl,--build-id -o "$1/module.o" "$1/module.c" &&
	cc -o "$1/loader" -x c - <<-'EOF'
	#include <fcntl.h>
	#include <sys/mman.h>

	int main(int argc, char **argv)
	{
		char *pages = mmap(0, 100 * 4096, PROT_READ, MAP_PRIVATE | MAP_ANON, -1, 0);
		void (*touch)(char *) = mmap(0, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE,
					     open(argv[1], O_RDONLY), 4096);

		if (touch == MAP_FAILED)
			return 1;
		for (int i = 0; i < 100; i++)
			touch(pages + i * 4096);
		return 0;
	}
	EOF
}

# build_no_precise DIR: a library that refuses precise events with random
# periods, as a PMU does. Software events are precise with any period.
build_no_precise() {
	cc -fPIC -shared -o "$1/no-precise.so" -x c - -ldl <<-'EOF'
	#define _GNU_SOURCE
	#include <dlfcn.h>
	#include <errno.h>
	#include <stddef.h>
	#include <linux/perf_event.h>
	#include <sys/syscall.h>

	/* The system's header may lack random_period, the last of the flags. */
	struct flags { __u64 others:63, random_period:1; };

	long syscall(long nr, struct perf_event_attr *attr, long b, long c, long d, long e, long f)
	{
		long (*next)(long, ...) = dlsym(RTLD_NEXT, "syscall");

		if (nr == SYS_perf_event_open && attr->precise_ip &&
		    ((struct flags *)(&attr->read_format + 1))->random_period) {
			errno = EOPNOTSUPP;
			return -1;
		}
		return next(nr, attr, b, c, d, e, f);
	}
	EOF
}

# build_slow_reads DIR: a library that holds perf up between the CPUs of an event,
# as a busy machine does, for 0.2 s in all.
build_slow_reads() {
	cc -fPIC -shared -o "$1/slow-reads.so" -x c - <<-'EOF'
	#include <unistd.h>
	#include <linux/perf_event.h>
	#include <sys/ioctl.h>
	#include <sys/syscall.h>

	ssize_t read(int fd, void *buf, size_t size)
	{
		__u64 id;

		if (size <= 64 && !ioctl(fd, PERF_EVENT_IOC_ID, &id))
			usleep(200000 / sysconf(_SC_NPROCESSORS_ONLN));
		return syscall(SYS_read, fd, buf, size);
	}
	EOF
}

# build_noise DIR: the program takes the given number of faults at 0x10000000,
# each with 8 KB on its stack that do not compress.
build_noise() {
	cc -O1 -o "$1/noise" -x c - <<-'EOF'
	#include <stdlib.h>
	#include <sys/mman.h>

	int main(int argc, char **argv)
	{
		volatile char noise[8192], *page = (char *)0x10000000;

		for (long faults = atol(argv[1]); faults; faults--) {
			for (int i = 0; i < sizeof(noise); i++)
				noise[i] = random();
			mmap((void *)page, 1, PROT_READ, MAP_PRIVATE | MAP_ANON | MAP_FIXED, -1, 0);
			(void)*page;
		}
		return 0;
	}
	EOF
}

# A name that does harm wherever it is not quoted.
awkward_name=$'..a\'b "$(touch injected)"\ntouch injected;'

# throttled COMMAND...: run it while the kernel allows one sample a tick.
throttled() (
	rate=/proc/sys/kernel/perf_event_max_sample_rate old_rate=$(< $rate)
	percent=/proc/sys/kernel/perf_cpu_time_max_percent old_percent=$(< $percent)

	[ -w $rate ] || exit
	trap 'echo "$old_rate" > $rate; echo "$old_percent" > $percent' EXIT
	trap 'exit 1' HUP INT TERM

	# The rate cannot be set while the percentage is 0.
	echo 25 > $percent && echo 100 > $rate && "$@"
)

# on_one_cpu COMMAND...: each CPU counts down a period of its own, so a move to
# another can shift a sample or cost one.
on_one_cpu() (
	cpu=$(awk '/^Cpus_allowed_list/ { print $2 + 0 }' /proc/self/status)
	taskset -pc "$cpu" $BASHPID > /dev/null && "$@"
)

# record_faults DIR NAME: make DIR/NAME.data, or leave no such file.
record_faults() {
	local out=$1/$2.data faults=$1/faults
	local record=(perf record -q -N -o "$out") work=("$faults" 1600 800 300)
	local twelve=(instructions:u{,,,,,,,,,,,}) crowd
	local pinned=(on_one_cpu "${record[@]}")

	# More events than any PMU has counters.
	printf -v crowd '%s,' "${twelve[@]}" "${twelve[@]}" "${twelve[@]}"

	case $2 in
	every)	  "${record[@]}" -e page-faults:u -c 1 -g "${work[@]}" ;;
	compressed) "${record[@]}" -e page-faults:u -c 1 -g -z "${work[@]}" ;;
	counters) "${pinned[@]}" -e '{page-faults/period=5/u,minor-faults:u}:S' "${work[@]}" ;;
	tall)	  "${record[@]}" -e page-faults:u -c 1 -m 1024 "$faults" 70000 10 0 ;;
	fifth)	  "${pinned[@]}" -e page-faults:u -c 5 "${work[@]}" ;;
	shifted)  "${pinned[@]}" -e page-faults:u -c 3 "$faults" 1100 1600 0 ;;
	random)	  "${pinned[@]}" -e page-faults:u -c 5 --random-period "${work[@]}" ;;
	weighted) "${record[@]}" -e page-faults:u -F 2000 -g "$faults" 8000 3000 1000 ;;
	dwarf)	  "${pinned[@]}" -e page-faults:u -c 100 --call-graph dwarf,2048 "${work[@]}" ;;
	kernel)	  "${record[@]}" -e cpu-clock:k -c 500000 "$faults" 8000 3000 1000 ;;
	pipe)	  perf record -q -o - -e page-faults:u -c 1 -g "${work[@]}" > "$out" ;;
	shallow)  "${record[@]}" -e page-faults:u -c 1 -g "$1/stacks" 0 ;;
	deep)	  "${record[@]}" -e page-faults:u -c 1 -g -m 256 "$1/stacks" 200 ;;
	module)	  "${record[@]}" -e page-faults:u -c 1 "$1/loader" "$1/module.o" ;;
	shallow_dwarf)
		"${record[@]}" -e page-faults:u -c 1 --call-graph dwarf -m 1024 "$1/stacks" 0 ;;
	deep_dwarf)
		"${record[@]}" -e page-faults:u -c 1 --call-graph dwarf,1024 -m 256 \
			"$1/stacks" 100 ;;
	threads)  "${record[@]}" -e page-faults:u -c 1 --threads "${work[@]}" ;;
	bursty)	  "${record[@]}" -e page-faults:u -F 99 "$faults" 8000 0 0 ;;
	clocks)
		"${record[@]}" -e cpu-clock/freq=10,name=slow/u -e cpu-clock/freq=999,name=fast/u \
			timeout 1 sh -c 'while :; do :; done' || [ $? = 124 ] ;;
	crowded)  "${record[@]}" -e "${crowd%,}" -c 2003 "${work[@]}" ;;
	crowded_pipe) perf record -q -o - -e "${crowd%,}" -c 2003 "${work[@]}" > "$out" ;;
	anonymous)
		"${record[@]}" -e cpu-clock:k -c 500000 -g -B --no-buildid-mmap \
			"$faults" 8000 0 0 ;;
	children)
		# shellcheck disable=SC2016
		"${record[@]}" -e instructions:u -c 100003 \
			sh -c '"$@" & "$@"; wait' sh "${work[@]}" ;;
	by_size)
		mkdir "$out" && perf record -q -N -o "$out/part" --switch-output=64K -m 256 \
			-e page-faults:u -c 1 "$faults" 20000 0 0 ;;
	by_signal)
		# shellcheck disable=SC2016
		mkdir "$out" && LD_PRELOAD=$1/slow-reads.so perf record -q -N -o "$out/part" \
			--switch-output=signal -e task-clock:u -c 10000000 taskset -c 0 sh -c \
			'"$@"; kill -USR2 $PPID; "$@"; kill -USR2 $PPID; "$@"; true' sh \
			timeout 1 sh -c 'while :; do :; done' ;;
	precise)
		LD_PRELOAD=$1/no-precise.so "${pinned[@]}" -e page-faults:up -c 5 --random-period \
			true 2> "$1/precise.refusal"
		LD_PRELOAD=$1/no-precise.so "${pinned[@]}" -e page-faults:uP -c 5 "${work[@]}" ;;
	imprecise)
		LD_PRELOAD=$1/no-precise.so "${pinned[@]}" -e page-faults:uP -c 5 --random-period \
			"${work[@]}" ;;
	overrun)
		# shellcheck disable=SC2016
		"${record[@]}" -e task-clock -F 4000 -m 1 sh -c \
			'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh \
			timeout 0.5 sh -c 'while :; do :; done' ;;
	group)
		"${pinned[@]}" --switch-events \
			-e '{page-faults/period=3/u,minor-faults/period=11/u}' "${work[@]}" ;;
	variants)
		# shellcheck disable=SC2016
		"${record[@]}" -e page-faults:u -c 1 sh -c \
			'"$0/absolute" 160 80 30; "$0/stripped" 160 80 30' "$1" ;;
	lost)
		# shellcheck disable=SC2016
		"${record[@]}" -e page-faults:u -c 1 -m 1 sh -c \
			'kill -STOP $PPID; "$@"; kill -CONT $PPID; "$@"' sh "${work[@]}" ;;
	throttled)
		throttled "${record[@]}" -e cpu-clock -c 200000 "$faults" 30000 0 0 ;;
	throttled_unseen)
		# shellcheck disable=SC2016
		throttled "${record[@]}" -e instructions:u -c 20003 -m 1 sh -c \
			'kill -STOP $PPID; "$@"; kill -CONT $PPID' sh \
			timeout 2 sh -c 'while :; do :; done' ;;
	awkward)
		cp "$faults" "$1/$awkward_name" &&
		"${pinned[@]}" -c 5 -e page-faults/name=XXXXXXXXXX/u \
			-e minor-faults/name=YYYYYYYYYY/u "$1/$awkward_name" 1600 800 300 &&
		sed -i 's|XXXXXXXXXX|../../../x|g; s|YYYYYYYYYY|..:..:..:x|g' "$out" ;;
	esac || rm -rf "$out"
}

# setup_profiles NAME...: set $profiles and move to a scratch directory.
setup_profiles() {
	local name

	scratch=$(mktemp -d /tmp/__perf_test.faults.XXXXX) || exit 1
	trap 'rm -rf "$scratch"' EXIT
	trap 'exit 1' INT TERM
	profiles=${PERF_FAULT_PROFILES:-$scratch/profiles}
	export HOME=$scratch
	cd "$scratch" || exit 1

	[ "${PERF_FAULT_PROFILES:-}" ] && return

	mkdir "$profiles"
	build_faults "$profiles" || { echo "Skip: cannot compile the workload"; exit 2; }
	for name; do
		record_faults "$profiles" "$name"
	done
	[ -e "$profiles/$1.data" ] || { echo "Skip: cannot record page faults"; exit 2; }
}

skip() {
	echo "$*"
	exit 2
}

# check FUNCTION PROFILE...: run it in an empty directory, with $data set to the
# first recording, until a command fails. Print the verdict as TAP.
check() {
	local name dir=$scratch/$((++nr_checks)) status

	# shellcheck disable=SC2034
	data=$profiles/$2.data
	mkdir "$dir"
	(
		cd "$dir" || exit 1
		for name in "${@:2}"; do
			[ -e "$profiles/$name.data" ] || skip "could not record '$name'"
		done
		set -E -o pipefail
		trap 'echo "failed: $BASH_COMMAND" >&2; exit 1' ERR
		"$1"
	) > "$dir.log" 2>&1
	status=$?

	case $status in
	0)
		echo "ok $nr_checks $1"
		passed=1 ;;
	2) echo "ok $nr_checks $1 # SKIP $(tail -n 1 "$dir.log")" ;;
	*)
		echo "not ok $nr_checks $1"
		tail -n 20 "$dir.log" | sed 's/^/#: /'
		failed=1 ;;
	esac
}

finish_checks() {
	echo "1..$nr_checks"
	[ "${failed:-}" ] && exit 1
	[ "${passed:-}" ] || exit 2
	exit 0
}

# truncate_pipe FILE [BYTES]: about half of it, ending that far into an event. The
# file's header has 16 bytes, and an event's size is 6 bytes into the event.
truncate_pipe() {
	local last

	last=$(od -A d -v -N $(($(stat -c %s "$1") / 2)) -w2 -t u2 "$1" | awk -v next_event=16 '
		$1 == next_event + 6 && $2 > 12 { last = next_event }
		$1 == next_event + 6 { next_event += $2 }
		END { print last }')
	head -c $((last + ${2:-12})) "$1"
}

# truncate_directory DIR COPY BYTES: likewise for the largest data file of a copy.
truncate_directory() {
	local name

	name=$(find "$1" -name 'data.*' -printf '%s %f\n' | sort -n | sed -n '$s/.* //p')
	rm -rf "$2"
	cp -r "$1" "$2"
	cat <(head -c 16 /dev/zero) "$1/$name" > "$2.padded"
	truncate_pipe "$2.padded" "$3" | tail -c +17 > "$2/$name"
}

# same ACTUAL EXPECTED
same() {
	echo "got '$1', expected '$2'"
	[[ $1 && $1 == "$2" ]]
}

# lacks PATTERN FILE
lacks() {
	[ -s "$2" ] && ! grep -- "$1" "$2"
}

# refuses MESSAGE COMMAND...: it must fail, and say so.
refuses() {
	if "${@:2}" > /dev/null 2> "$scratch/refusal"; then
		echo "accepted: ${*:2}"
		return 1
	fi
	grep -- "$1" "$scratch/refusal" || { head -n 5 "$scratch/refusal"; false; }
}
