WINDOWS_TOOLS := build/windows/tools
WINDOWS_PYTHON := $(WINDOWS_TOOLS)/bin/python
# What a laptop never runs, and one file whose temporary files the type stubs for Windows describe wrongly.
NOT_PORTABLE := mavsec/(appliance/|doctor/consoles|web/routes/files)

LINTS += lint-systems
TYPED += bench/windows.py tools/windows

.PHONY: windows test-windows bench-windows check-macos lint-systems wine-needs

$(WINDOWS_TOOLS)/.installed: tools/windows/requirements.txt | $(SETUP)
	$(PYTHON) -m venv $(WINDOWS_TOOLS)
	$(WINDOWS_PYTHON) -m pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

windows: $(WINDOWS_TOOLS)/.installed ## Build a wheel and a zip for Windows in dist/
	@$(NEED) gcc-mingw-w64-x86-64-win32
	$(WINDOWS_PYTHON) -m tools.windows

wine-needs: windows $(SETUP)
	@$(NEED) wine wine64

test-windows: wine-needs ## Test that zip under Wine
	$(WINDOWS_PYTHON) -m tools.windows.fetch_pytest
	$(BIN)/pytest tests/windows/wine_*.py

bench-windows: wine-needs ## Time the ground end under Wine beside Linux (LOG=file.tlog, BASELINE=another mavsec)
	$(BIN)/python -m bench.windows $(WITH_LOG) $(if $(value BASELINE),--baseline "$$BASELINE")

check-macos: $(WINDOWS_TOOLS)/.installed ## Compile the C for macOS
	$(WINDOWS_PYTHON) -m pip install --quiet --disable-pip-version-check ziglang
	$(WINDOWS_PYTHON) -m tools.windows.macos

# A call that a system lacks is a type error there.
lint-systems: $(SETUP)
	for system in win32 darwin; do \
		$(BIN)/mypy --platform $$system --cache-dir .mypy_cache/$$system --follow-imports silent \
			--exclude '$(NOT_PORTABLE)' gateway/mavsec || exit; \
	done
