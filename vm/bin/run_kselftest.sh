#!/bin/sh
# The kernel's runner, on the selftests that "make test" installed.
exec "$KSELFTEST_DIR/run_kselftest.sh" "$@"
