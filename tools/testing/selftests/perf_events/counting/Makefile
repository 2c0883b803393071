# SPDX-License-Identifier: GPL-2.0
CFLAGS += -O2 -Wall $(KHDR_INCLUDES)
LDLIBS += -lm

TEST_GEN_PROGS := inherited multiplexed throttled
LOCAL_HDRS += counter.h mux_workloads.h

top_srcdir = ../../../../..
include ../../lib.mk

# Its exec must not wait for the dynamic loader.
$(OUTPUT)/inherited: LDFLAGS += -static
