# shellcheck shell=bash
# The function profiler. With --icount a long sleep costs no time, and a busy
# host does not show in the durations.
kunit 'trace_*'

passes --icount -- ftracetest test.d/profiler
fails_on_stock --icount -- ftracetest test.d/profiler

# Upstream's own cases
passes --icount -- ftracetest test.d/ftrace/{fgraph-profiler,func_profile_stat,func_profiler}.tc
