# The front door. Each part of the project adds its own targets in mk/, and hooks into these lists:
#   TEST_NEEDS  what the tests need installed or built    LINTS    its linters
#   BENCHES     its share of `make bench`                 TYPED    Python source for mypy
PYTHON ?= python3
BIN := .venv/bin
SETUP := .venv/.installed
NEED := tools/need-packages
TYPED := gateway/mavsec rf-tools/rfbench
NATIVE := $(shell find core gateway/native -name '*.[ch]' -o -name 'build_*.py' 2>/dev/null)
QUICK := ciphers cli codec config keys mavlink routing sealing tlog $(patsubst %,link/test_%.py,bad_peer handshake \
	operator options recorded recovery released safety)

.DEFAULT_GOAL := help
include $(sort $(wildcard mk/*.mk))

.PHONY: help setup test quick lint bench wheel clean

help: ## List the targets
	@grep -hE '^[a-z-]+:.*## ' $(MAKEFILE_LIST) | sed -E 's/:.*## /\t/' | sort | expand -t 18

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

bench: $(SETUP) ## Measure the handshake, and a gateway's CPU and memory
	$(MAKE) -j1 $(BENCHES)

wheel: $(SETUP) ## Build a wheel in dist/
	$(BIN)/python -m build

clean: ## Remove all that was built
	rm -rf .venv build dist
	find gateway -name '*.so' -delete
