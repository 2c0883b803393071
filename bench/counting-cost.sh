# shellcheck shell=bash
# What the shuffle and the fixes to counts cost.
# run: --machine vermeer --cpus 1 --icount
counting-cost
