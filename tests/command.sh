# shellcheck shell=bash disable=SC2154,SC2016,SC2317
# The truecount command, as a user meets it: "run", and the ways it can fail.

# Fails unless COMMAND does, and says something that matches PATTERN.
refuses() {
	local said

	said=$("${@:2}" 2>&1) && return 1
	echo "$said"
	[[ $said == *$1* ]]
}

test_arguments_streams_and_status_pass_through() {
	local arguments=('a b' "it's" '"q"' '' '$HOME' $'new\nline' '-x' 'é*') status=0

	mkdir 'with space, and comma'
	cd 'with space, and comma' || return
	echo input | truecount run -- sh -c \
		'printf "[%s]" "$@"; cat >written; echo error >/dev/stderr; sleep 999 & exit 7' \
		sh "${arguments[@]}" >out 2>err || status=$?
	[[ $status == 7 && $(<out) == "$(printf '[%s]' "${arguments[@]}")" ]]
	[[ $(<err) == error && $(<written) == input ]]
}

test_a_slow_reader_gets_all_output() {
	truecount run -- seq 300000 | { sleep 12; cmp - <(seq 300000); }
}

test_bad_options_are_named() {
	refuses "unknown option '--bogus'" truecount run --bogus -- true
	refuses "unknown machine 'rome'" truecount run --machine rome -- true
	refuses "unknown base '5.4'" truecount run --base 5.4 -- true
	refuses "--cpus takes a number" truecount run --cpus many -- true
	refuses "--append needs a value" truecount run --append
	refuses "unknown command 'fly'" truecount fly
}

test_a_panic_is_named() {
	refuses 'sysrq triggered crash; see /*.log' truecount run -- sh -c 'echo c >/proc/sysrq-trigger'
}

test_a_hang_is_named() {
	refuses 'the guest hung*; see /*.log' truecount run --timeout 3 -- sleep 999
}

test_setting_bits_43_and_20_together_fails_the_run() {
	refuses 'PMU misuse' truecount run -- sh -c \
		'printf "\0\0\20\0\0\10\0\0" | dd of=/dev/cpu/0/msr bs=8 oflag=seek_bytes seek=$((0xc0010204))'
}

# fake_kernel DIR VERSION: enough of a tree to be taken for one.
fake_kernel() {
	mkdir -p "$1/kernel/events"
	touch "$1/kernel/events/core.c"
	printf 'VERSION = %s\nPATCHLEVEL = %s\n' "${2%.*}" "${2#*.}" >"$1/Makefile"
}

from_source() {
	XDG_CACHE_HOME=$PWD/cache KERNEL_SRC=$1 BASE=7.3 truecount series
}

test_a_wrong_kernel_src_is_named() {
	fake_kernel old 5.4
	mkdir empty
	refuses "KERNEL_SRC 'absent' does not exist" from_source absent
	refuses 'is not a Linux source tree*; see /*.log' from_source empty
	refuses 'is Linux 5.4, not 7.3' from_source old
}

test_a_cut_tarball_is_not_kept_and_a_failing_patch_is_named() {
	fake_kernel linux 7.3
	tar -cJf whole.tar.xz linux
	head -c 100 whole.tar.xz >linux.tar.xz
	refuses 'nor a whole tarball' from_source linux.tar.xz
	cp whole.tar.xz linux.tar.xz
	refuses '.patch does not apply*; see /*.log' from_source linux.tar.xz
}

test_a_missing_package_is_named() {
	mkdir mock
	printf '#!/bin/sh\n/usr/bin/dpkg-query "$@" | grep -v " quilt$"\n' >mock/dpkg-query
	printf '#!/bin/sh\necho "E: no mirror"; exit 100\n' >mock/apt-get
	printf '#!/bin/sh\nexec "$@"\n' >mock/sudo
	ln -s /bin/true mock/dpkg
	chmod +x mock/{dpkg-query,apt-get,sudo}
	PATH=$PWD/mock:$PATH refuses 'packages: quilt*no mirror*; see /*.log' from_source .
}

# The files that the patches change, as upstream has them.
pristine_tree() {
	fake_kernel "$1" "$BASE"
	"$root/scripts/queue" pristine "$PWD/$1"
}

pristine_git_tree() {
	pristine_tree "$1"
	git -C "$1" init -q
	git -C "$1" add .
	git -C "$1" -c user.name=test -c user.email=test@example.invalid commit -qm base
}

same_as_tested() {
	(cd "$1" && find . -name .git -prune -o -type f ! -path ./Makefile -print) |
		while read -r file; do cmp "$1/$file" "$work/src/$file" || exit; done
	[[ -f $1/arch/x86/events/amd/retire.h ]]
}

test_apply_patches_a_plain_tree_once() {
	pristine_tree 'a tree'
	cp -r 'a tree' before
	truecount apply --dry-run 'a tree'
	diff -r before 'a tree'
	truecount apply 'a tree' ftrace
	[[ ! -e 'a tree/arch/x86/events/amd/retire.h' ]]
	truecount apply 'a tree' | grep 'ftrace is already applied'
	same_as_tested 'a tree'
	cp -r before/. 'a tree'
	refuses 'holds part' truecount apply 'a tree'
}

test_apply_takes_the_series_in_any_order() {
	local name

	pristine_tree tree
	truecount apply tree counting
	[[ $BASE != "$default_base" || -f tree/tools/perf/util/amd-erratum.c ]]
	[[ ! -e tree/arch/x86/events/amd/retire.h ]]
	for name in sampling ftrace amd; do
		truecount apply tree $name | grep "^Applied $name"
	done
	same_as_tested tree

	pristine_tree other
	truecount apply other amd
	truecount apply other
	[[ $(truecount apply other | grep -c 'is already applied') == 4 ]]
	same_as_tested other
}

test_apply_commits_to_a_git_tree() {
	pristine_git_tree tree
	echo >>tree/kernel/trace/ftrace.c
	refuses 'uncommitted changes' truecount apply tree
	git -C tree checkout -q .
	truecount apply tree
	[[ -z $(git -C tree status --porcelain) ]]
	(($(git -C tree rev-list --count HEAD) > 3))
	same_as_tested tree
}

test_apply_leaves_a_tree_alone_if_a_hunk_fails() {
	pristine_tree tree
	sed -i 's/swevent/swerved/' tree/kernel/events/core.c
	cp -r tree before
	refuses 'does not apply: kernel/events/core.c: Hunk #' truecount apply tree
	diff -r before tree
	refuses 'is not a Linux source tree' truecount apply .
	refuses "unknown series 'intel'" truecount apply tree intel
}

test_apply_rolls_back_when_git_stops_half_way() {
	pristine_git_tree tree
	cp -r tree before
	printf '#!/bin/sh\n[ $(git rev-list --count HEAD) -lt 8 ]\n' >tree/.git/hooks/pre-applypatch
	chmod +x tree/.git/hooks/pre-applypatch
	refuses 'is as it was' truecount apply tree
	diff -r -x .git before tree
	[[ $(git -C tree rev-list --count HEAD) == 1 && -z $(git -C tree status --porcelain) ]]
}

test_the_installed_command_needs_no_checkout() {
	mkdir checkout
	cp -r "$root"/* checkout
	make -C checkout install PREFIX="$PWD/prefix"
	rm -r checkout
	pristine_tree tree
	prefix/bin/truecount apply tree
	same_as_tested tree
}

passes_functions
