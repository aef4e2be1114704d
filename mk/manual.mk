LINTS += lint-manual
TYPED += tools/manual.py
SITE = $(BIN)/mkdocs build --strict

.PHONY: manual lint-manual
manual: $(SETUP) ## Write the manual's generated pages, and build it as a site in build/manual
	$(BIN)/python tools/manual.py
	$(SITE)

lint-manual: $(SETUP)
	$(BIN)/python tools/manual.py --check
	$(SITE)
