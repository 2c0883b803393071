# The work is done by scripts/; vm/build.mk has the build rules.
.PHONY: help demo test lint bench

help: ## List the targets
	@sed -n 's/^\([a-z]*\):.*## /\1\t/p' Makefile | expand -t 10

demo: ## Build Linux stock and patched, and compare their numbers with the truth
	@scripts/truecount demo

test: ## Run the tests in the guest; T= names suites, BASE= the kernel version
	@scripts/test $(T)

lint: ## Run the style and type checks
	@scripts/lint

bench: ## Measure the cost of the patches beside stock; B= names a benchmark
	@scripts/compare bench $(B)
