.PHONY: cuts

cuts: $(SETUP) ## Cut the link and the power at every step of each change over the link
	MAVSEC_CUTS=all $(BIN)/pytest -q -s tests/gateway/management/test_cuts.py tests/gateway/management/test_processes.py
