# SPDX-License-Identifier: GPL-2.0
ARCH ?= $(shell uname -m 2>/dev/null || echo not)

ifneq (,$(filter $(ARCH),x86 x86_64))
TEST_GEN_PROGS += retire_events
TEST_GEN_PROGS += retire_groups
TEST_GEN_PROGS += retire_holder
TEST_GEN_PROGS += retire_inherit
TEST_GEN_PROGS += retire_kvm
TEST_GEN_PROGS += retire_modes
TEST_GEN_PROGS += retire_reload
TEST_GEN_PROGS += retire_stress
TEST_GEN_PROGS += retire_unaffected
TEST_GEN_PROGS_EXTENDED += $(basename $(wildcard *_probe.c))
endif

CFLAGS += -O1 -Wall -pthread $(KHDR_INCLUDES)
LDLIBS += -lm
LOCAL_HDRS += pmu.h retire.h retire_checks.h

include ../lib.mk
