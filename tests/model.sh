# shellcheck shell=bash
# The emulated PMU itself, under the stock driver.
passes --stock --machine vermeer -- taskset 2 model_check 0
passes --stock --machine vermeer --icount -- model_check 0
passes --stock --machine milan -- model_check 1
