# shellcheck shell=bash
# Upstream's own perf_events selftests, which must keep passing.
tests=()
for name in sigtrap_threads remove_on_exec watermark_signal mmap; do
	! grep -qx "perf_events:$name" "${work:?}/kselftest/kselftest-list.txt" ||
		tests+=(-t "perf_events:$name")
done
# The emulated machine has no AUX PMU.
SKIPS='^perf_mmap[.]aux' passes -- run_kselftest.sh "${tests[@]}"
