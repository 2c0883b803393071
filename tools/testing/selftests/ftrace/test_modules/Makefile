# SPDX-License-Identifier: GPL-2.0
# make -C /lib/modules/$(uname -r)/build M=$PWD modules modules_install
obj-m += test_profiler.o
