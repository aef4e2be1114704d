TEST_NEEDS += rtk-needs
BENCHES += bench-rtk
TYPED += bench/rtk.py

.PHONY: rtk-needs bench-rtk
rtk-needs:
	@$(NEED) openssl rtklib

bench-rtk: $(SETUP) ## Count the RTK corrections that cross a SiK whole, with mavsec and plain
	$(RECORD) $(BIN)/python bench/rtk.py
