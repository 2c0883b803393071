# shellcheck shell=bash disable=SC2154
# The profiler's KUnit suites on a 32-bit kernel, which has neither __int128 nor
# 64-bit division, and other shadow stack frames.
# kunit.py only builds and parses: it would boot with KVM.
obj=$work/obj-i386
kunit_py=(/usr/bin/python3 -B "$work/src/tools/testing/kunit/kunit.py")

run_i386() {
	mkdir -p "$obj"
	printf 'CONFIG_%s=y\n' EXPERT M686 SMP X86_MPPARSE PRINTK BUG TTY SERIAL_8250{,_CONSOLE} \
		FTRACE DYNAMIC_FTRACE FUNCTION_{TRACER,GRAPH_TRACER,PROFILER} KUNIT{,_DEFAULT_ENABLED} \
		{TRACE_RUNNING_STATS,FUNCTION_PROFILER}_KUNIT_TEST >"$obj/wanted"
	# Left to itself, kunit.py would add every default.
	make -sC "$work/src" O="$obj" ARCH=i386 KCONFIG_ALLCONFIG="$obj/wanted" allnoconfig &&
		cp "$obj/.config" "$obj/.kunitconfig" || return
	(cd "$work/src" && nice "${kunit_py[@]}" build --arch=i386 --build_dir="$obj") >&2 || return

	timeout 300 "$cache/qemu/obj/qemu-system-x86_64" -accel tcg,thread=single -m 256 \
		-smp 2,sockets=2 -nodefaults -display none -nic none -no-reboot \
		-L /usr/share/seabios -L /usr/share/qemu \
		-kernel "$obj/arch/x86/boot/bzImage" -serial file:console.log \
		-append 'console=ttyS0 panic=-1 reboot=t no_timer_check kunit.autorun=1 kunit_shutdown=reboot' || return
	tr -d '\r' <console.log | sed -n '/^KTAP version/,$p' | tee kunit.log
	"${kunit_py[@]}" parse "$PWD/kunit.log"
}

judge pass run_i386
