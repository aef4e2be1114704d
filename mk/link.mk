TYPED += bench/soak.py bench/sweep.py bench/capacity.py bench/paths.py bench/vehicles.py bench/network.py
HOURS ?= 24
MODEL ?= sik
FIRST ?= 1
COUNT ?= 40

.PHONY: test-recovery soak sweep bench-capacity bench-paths bench-vehicles bench-network

test-recovery: $(SETUP) ## Try every fault at every message of a handshake and a rekey
	EXHAUSTIVE=1 $(BIN)/pytest --numprocesses 2 tests/gateway/link/test_recovery.py

soak: $(SETUP) ## Run the link through HOURS=24 simulated hours of faults (MODEL=sik or srf)
	$(BIN)/python bench/soak.py --hours $(HOURS) --model $(MODEL)

bench-capacity: $(SETUP) ## Find the highest load that the link holds with each of LOGS="a.tlog b.tlog"
	$(BIN)/python bench/capacity.py $(LOGS)

bench-paths: $(SETUP) ## Measure a SiK beside a mobile network (LOG=file.tlog)
	$(RECORD) $(BIN)/python bench/paths.py $(WITH_LOG)

bench-network: $(SETUP) ## Measure gateways that stall, with 13 vehicles on one UDP port and with 8 paths
	$(RECORD) $(BIN)/python -m bench.network

bench-vehicles: $(SETUP) ## Measure 1, 2, 5 and 13 vehicles on one channel (LOG=file.tlog)
	$(RECORD) $(BIN)/python bench/vehicles.py $(WITH_LOG)

sweep: $(SETUP) ## Fly COUNT=40 flights drawn by chance beside plain MAVLink, from draw FIRST=1
	$(RECORD) $(BIN)/python bench/sweep.py $(FIRST) $(COUNT)
