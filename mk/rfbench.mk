BENCHES += bench-transfers
LINTS += lint-sim
TYPED += gateway/native/build_sim.py
TYPED += bench/peers.py bench/downloads.py bench/transfers.py bench/throughput_plot.py bench/range_plot.py bench/rf_tools.py
# LOG comes from make's command line, which also puts it in the environment: no character in it needs quoting there.
WITH_LOG = $(if $(value LOG),--log "$$LOG")
chosen = $(filter-out 0 no false,$(1))

.PHONY: demo plot plot-range demo-picture bench-peers bench-downloads bench-transfers bench-padding bench-rfbench
.PHONY: lint-sim

lint-sim: $(SETUP)
	$(CC) -std=c11 -fsyntax-only -Werror -Wall -Wextra -Wconversion -Wshadow -Wvla -Wstrict-prototypes \
		-isystem "$$($(BIN)/python -c 'import sysconfig; print(sysconfig.get_path("include"))')" gateway/native/sim/*.c

demo: $(if $(call chosen,$(MCU)),mcu-emulators) $(if $(call chosen,$(FPGA)),fpga-sim) $(if $(call chosen,$(BOARD)),board-emulators)
demo: $(SETUP) ## Fly through two gateways on simulated SiKs (LOG=file.tlog, VEHICLE=url, VEHICLES=5, STAY=1, MCU=1, FPGA=1, BOARD=1)
	@$(BIN)/python -m rfbench.demo $(WITH_LOG) $(if $(call chosen,$(STAY)),--stay) \
		$(if $(value VEHICLE),--vehicle "$$VEHICLE") $(if $(value VEHICLES),--vehicles "$$VEHICLES") \
		$(if $(call chosen,$(MCU)),--mcu "$$MCU") $(if $(call chosen,$(FPGA)),--fpga) $(if $(call chosen,$(BOARD)),--board)

plot: $(SETUP) ## Draw docs/pictures/throughput.svg (LOG=file.tlog)
	$(BIN)/rf-bench throughput --sim srf $(WITH_LOG) --schemes plain,mavsec --directions down --losses '' \
		--loads 0.25,0.5,1,1.5,2,2.5,3,3.5,4,4.5,5,6,7 --seconds 30 --repeats 5 --out build/bench/throughput
	$(BIN)/python bench/throughput_plot.py build/bench/throughput docs/pictures/throughput.svg

plot-range: $(SETUP) ## Draw docs/pictures/range.svg, for a factory SiK (LOG=file.tlog)
	$(BIN)/rf-bench range --sim sik $(WITH_LOG) --repeats 5 --out build/bench/range
	$(BIN)/python bench/range_plot.py build/bench/range docs/pictures/range.svg

demo-picture: $(SETUP) ## Draw docs/pictures/demo.svg
	$(BIN)/python -m rfbench.demo --no-web --picture docs/pictures/demo.svg

bench-peers: $(SETUP) ## Give the headline figures, beside plain MAVLink and signing (LOGS="a.tlog b.tlog")
	$(RECORD) $(BIN)/python bench/peers.py $(LOGS)

bench-downloads: $(SETUP) ## Time downloads of logs and files, and the answers beside them
	$(RECORD) $(BIN)/python bench/downloads.py

bench-transfers: $(SETUP) ## Time parameter downloads and mission uploads, and check flow control (LOG=file.tlog)
	$(RECORD) $(BIN)/python bench/transfers.py $(WITH_LOG)

bench-padding: $(SETUP) ## Repeat the paper's experiment with padding on an SRF
	$(RECORD) sh -c "$(BIN)/rf-bench padding --sim srf --out build/bench/padding | sed -n '/^A message/,/paper found/p'"

bench-rfbench: $(SETUP) ## Time rf-bench, and compare virtual time with ptys; takes 12 minutes (LOG=file.tlog)
	$(BIN)/python bench/rf_tools.py $(WITH_LOG)
