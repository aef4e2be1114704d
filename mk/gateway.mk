BENCHES += bench-forwarding bench-recovery bench-start bench-suspend
TYPED += bench/forwarding.py bench/recovery.py bench/start.py bench/suspend.py

.PHONY: bench-forwarding bench-recovery bench-start bench-suspend
bench-forwarding: $(SETUP) ## Measure a gateway's CPU and memory beside MAVProxy
	$(RECORD) $(BIN)/python bench/forwarding.py $(ARGS)

bench-recovery: $(SETUP) ## Time a gateway's restart, a replug, and commands beside a flood
	$(BIN)/python bench/recovery.py

bench-start: $(SETUP) ## Measure the CPU of a restart, and time the first start with a radio
	$(RECORD) $(BIN)/python bench/start.py

bench-suspend: $(SETUP) ## Stop each gateway for 10 s, and count the commands that arrive late
	$(BIN)/python bench/suspend.py
