WINDOWS_TOOLS := build/windows/tools
WINDOWS_PYTHON := $(WINDOWS_TOOLS)/bin/python
# What a laptop never runs, and one file whose temporary files the type stubs for Windows describe wrongly.
NOT_PORTABLE := mavsec/(appliance/|doctor/consoles|web/routes/files)
WINDOWS_INPUTS := pyproject.toml README.md LICENSE $(NATIVE) \
	$(shell find gateway/mavsec rf-tools/rfbench tools/windows -type f ! -name '*.pyc' ! -name '*.so')
# The commit that Linux must be no slower than.
BASELINE ?= 76ca41a
BASELINE_TREE := build/baseline/$(BASELINE)

LINTS += lint-systems
TYPED += bench/windows.py tools/windows

.PHONY: windows test-windows bench-windows bench-timing check-macos lint-systems wine-needs no-zip

$(WINDOWS_TOOLS)/.installed: tools/windows/requirements.txt | $(SETUP)
	$(PYTHON) -m venv $(WINDOWS_TOOLS)
	$(WINDOWS_PYTHON) -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

windows: build/windows/.built ## Build a wheel and a zip for Windows in dist/

build/windows/.built: $(WINDOWS_TOOLS)/.installed $(WINDOWS_INPUTS) $(if $(wildcard dist/*-windows.zip),,no-zip)
	@$(NEED) gcc-mingw-w64-x86-64-win32
	$(WINDOWS_PYTHON) -m tools.windows
	@touch $@

wine-needs: windows $(SETUP)
	@$(NEED) wine wine64

test-windows: wine-needs ## Test the Windows zip under Wine
	$(WINDOWS_PYTHON) -m tools.windows.fetch_pytest
	$(BIN)/pytest tests/windows/wine_*.py

$(BASELINE_TREE)/.built: | $(SETUP)
	mkdir -p $(@D)
	git archive $(BASELINE) core gateway | tar -x -C $(@D)
	cd $(@D) && for script in gateway/native/build_*.py; do $(CURDIR)/$(BIN)/python $$script >/dev/null || exit; done
	$(BIN)/python -m compileall -q $(@D)/gateway/mavsec
	@touch $@

bench-windows: wine-needs $(BASELINE_TREE)/.built ## Time the ground end under Wine beside Linux (LOG=file.tlog)
	$(BIN)/python -m bench.windows $(WITH_LOG) --baseline $(BASELINE_TREE)/gateway

bench-timing: ## bench-windows, bench-start and bench-suspend in turn, in under 5 minutes
	$(MAKE) -j1 --keep-going bench-windows bench-start bench-suspend

check-macos: $(WINDOWS_TOOLS)/.installed ## Compile the C for macOS
	$(WINDOWS_PYTHON) -m pip install --quiet --disable-pip-version-check ziglang
	$(WINDOWS_PYTHON) -m tools.windows.macos

# A call that a system lacks is a type error there.
lint-systems: $(SETUP)
	for system in win32 darwin; do \
		$(BIN)/mypy --platform $$system --cache-dir .mypy_cache/$$system --follow-imports silent \
			--exclude '$(NOT_PORTABLE)' gateway/mavsec || exit; \
	done
