# shellcheck shell=bash
# The error of scaled counts, against a pinned event.
# run: --machine vermeer --cpus 1 --icount --timeout 3600
counting-error
