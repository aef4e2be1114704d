# The front door. Each part of the project adds its own targets in mk/, and hooks into these lists:
#   TEST_NEEDS  what the tests need installed or built    LINTS    its linters
#   BENCHES     its share of `make bench`                 TYPED    Python source for mypy
PYTHON ?= python3
BIN := .venv/bin
SETUP := .venv/.installed
NEED := tools/need-packages
# Runs a benchmark, which then rewrites its target's section of docs/reference/figures.md.
RECORD = $(BIN)/python tools/figures.py $@
TYPED := gateway/mavsec rf-tools/rfbench tools/figures.py
NATIVE := $(shell find core gateway/native -name '*.[ch]' -o -name '*.inc' -o -name 'build_*.py' 2>/dev/null)
QUICK := ciphers cli codec config keys mavlink routing sealing tlog $(patsubst %,link/test_%.py,bad_peer handshake \
	operator options recovery safety)

.DEFAULT_GOAL := help
include $(sort $(wildcard mk/*.mk))

.PHONY: help setup test quick lint bench wheel clean

# A target with a ## comment joins a group of `make help` by its name.
NEWCOMERS := setup demo test image-debian windows
DESCRIBED = $(filter-out $(NEWCOMERS),$(sort $(shell sed -nE 's/^([a-z0-9-]+):.*\#\# .*/\1/p' $(MAKEFILE_LIST))))
TESTING = $(filter quick lint cuts soak sweep% test-% fuzz% cross-% check-%,$(DESCRIBED))
MEASURING = $(filter bench% plot% %-picture,$(DESCRIBED))
group = printf '\n%s\n' '$(1)'; for name in $(2); do sed -n "s/^$$name:.*\#\# /  $$name\t/p" $(MAKEFILE_LIST); done

help:
	@{ $(call group,Start here,$(NEWCOMERS)); \
		$(call group,Build,$(filter-out $(TESTING) $(MEASURING),$(DESCRIBED))); \
		$(call group,Test,$(TESTING)); \
		$(call group,Measure and draw,$(MEASURING)); } | sed 1d | expand -t 23

setup: $(SETUP) ## Install mavsec and rf-bench into .venv/bin

$(SETUP): pyproject.toml setup.py $(NATIVE)
	@command -v cc >/dev/null || $(NEED) build-essential
	@$(PYTHON) -c 'import ensurepip, os, sysconfig; os.stat(sysconfig.get_path("include") + "/Python.h")' \
		2>/dev/null || $(NEED) python3-venv python3-dev
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --disable-pip-version-check --editable '.[dev]'
	$(BIN)/python -m compileall -q gateway/mavsec rf-tools/rfbench
	@touch $@

test: lint $(TEST_NEEDS) ## Run the linters and the tests
	$(BIN)/pytest --numprocesses 3 --dist loadfile

quick: $(SETUP) ## Run ruff and the tests that are quick and need only Python
	$(BIN)/ruff check .
	$(BIN)/pytest --quiet --numprocesses 2 --dist loadfile $(addprefix tests/gateway/,$(QUICK))

lint: $(SETUP) $(LINTS) ## Run the linters
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(TYPED)
	$(BIN)/lint-imports --no-cache --no-logo

bench: $(SETUP) ## Run the benchmarks that need no log, which rewrite their figures in the manual
	$(MAKE) -j1 $(BENCHES)

wheel: $(SETUP) ## Build a wheel in dist/
	$(BIN)/python -m build

clean: ## Remove all that was built
	rm -rf .venv build dist
	find gateway rf-tools -name '*.so' -delete
