# shellcheck shell=bash
# Erratum 1292. tests/slow/kvm.sh runs the one selftest that is left out here.
export PMU_EMULATED=1
programs=()
for name in events groups holder inherit modes stress; do
	programs+=(-t "pmu:retire_$name")
done

kunit amd_retire

for expect in passes fails_on_stock; do
	SKIPS=boot_option $expect --icount -- run_kselftest.sh "${programs[@]}"
	$expect --icount --count-scale $((1 << 24)) -- \
		run_kselftest.sh --override-timeout 9000 -t pmu:retire_reload
	SKIPS=guest_promises $expect --machine vermeer -- run_kselftest.sh -t pmu:retire_unaffected
	SKIPS=other_model $expect --machine milan-guest -- run_kselftest.sh -t pmu:retire_unaffected
done

passes --icount --machine milan-guest --append amd_retire_erratum=strict -- \
	run_kselftest.sh -t pmu:retire_modes
passes -- perf_test "erratum 1292"
passes --machine milan-guest -- perf_test "erratum 1292"

# The probe prints no verdict. Its columns 4 and 5 are the corrected count and the excess.
probe_finds_the_injected_percent() {
	# shellcheck disable=SC2016
	guest -- sh -c '"$KSELFTEST_DIR/pmu/retire_probe" 2' | awk '
		NR > 2 {
			error = $5 - $4 / 100
			print (error ^ 2 <= 2 ^ 2 ? "ok" : "not ok"), NR - 2, "probe:", $0
		}
		END { print "1.." NR - 2 }'
}
judge pass probe_finds_the_injected_percent
