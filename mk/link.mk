TYPED += bench/soak.py bench/capacity.py
HOURS ?= 24
MODEL ?= sik

.PHONY: test-recovery soak bench-capacity

test-recovery: $(SETUP) ## Try every fault at every message of a handshake and a rekey
	EXHAUSTIVE=1 $(BIN)/pytest --numprocesses 2 tests/gateway/link/test_recovery.py

soak: $(SETUP) ## Run the link through HOURS=24 simulated hours of faults (MODEL=sik or srf)
	$(BIN)/python bench/soak.py --hours $(HOURS) --model $(MODEL)

bench-capacity: $(SETUP) ## Find the highest load that the link holds with each of LOGS="a.tlog b.tlog"
	$(BIN)/python bench/capacity.py $(LOGS)
