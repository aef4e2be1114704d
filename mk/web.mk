WEB_TOOLS := .venv/.web-tools
TEST_NEEDS += web-tools
BENCHES += bench-web
TYPED += bench/fetch.py bench/web.py tools/dashboard_picture.py
LINTS += $(WEB_TOOLS)

.PHONY: web-tools test-browsers bench-web bench-fetch dashboard-picture
$(WEB_TOOLS): tests/gateway/web/requirements.txt $(SETUP)
	$(BIN)/pip install --quiet --disable-pip-version-check --requirement $<
	@touch $@

web-tools: $(WEB_TOOLS)
	@$(NEED) chromium fonts-dejavu-core openssl

test-browsers: web-tools board-emulators ## Run all the page's browser tests, in Chromium and in Firefox, the second over HTTPS
	@$(NEED) firefox-esr
	MAVSEC_BROWSER=chromium $(BIN)/pytest tests/gateway/web/browser
	MAVSEC_BROWSER=firefox MAVSEC_HTTPS=1 $(BIN)/pytest tests/gateway/web/browser

bench-web: web-tools ## Measure the web page's size and memory, and what its load does to the link
	$(RECORD) $(BIN)/python bench/web.py

bench-fetch: $(SETUP) ## Time `mavsec far fetch` on simulated SiKs with each of LOGS="a.tlog b.tlog"
	$(RECORD) $(BIN)/python bench/fetch.py $(LOGS)

dashboard-picture: web-tools ## Take docs/pictures/dashboard.png again
	$(BIN)/python tools/dashboard_picture.py docs/pictures/dashboard.png
