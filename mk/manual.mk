LINTS += manual
TYPED += tools/manual.py

.PHONY: manual
manual: $(SETUP) ## Build the manual as a site in build/manual
	$(BIN)/mkdocs build --strict
