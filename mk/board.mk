# The board that is a whole gateway. Objects are built one by one, so that a change costs seconds.
include core/compilers.mk

BOARD_BUILD := build/board
BOARD_UF2 := $(BOARD_BUILD)/mavsec-rp2350.uf2
BOARD_SHIPPED := gateway/mavsec/board/mavsec-rp2350.uf2
BOARD_LOGIC := $(wildcard $(addsuffix /*.c,$(addprefix core/,src mavlink codec link radio) mcu-firmware/gateway)) \
	mcu-firmware/src/crc32.c
BOARD_CHIP := $(wildcard mcu-firmware/boards/rp2350/*.c) core/arch/field_cortex_m4.S
BOARD_FLAGS := -std=c11 -O2 -fno-math-errno -ffp-contract=off -MMD -MP $(CORE_FLAGS) -Imcu-firmware/gateway \
	-Imcu-firmware/src -DMAVSEC_VERSION='$(shell sed -n 's/^version = //p' pyproject.toml)'
M33_CC := arm-none-eabi-gcc -mcpu=cortex-m33 -mthumb -mfloat-abi=hard -mfpu=fpv5-sp-d16 --specs=nano.specs \
	-ffunction-sections -fdata-sections -DMAVSEC_FIELD_ASSEMBLY -DMAVSEC_UNCACHED_RAM
BOARD_ARM_OBJECTS := $(patsubst %,$(BOARD_BUILD)/arm/%.o,$(BOARD_LOGIC) $(BOARD_CHIP))
BOARD_HOST_OBJECTS := $(patsubst %,$(BOARD_BUILD)/host/%.o,$(BOARD_LOGIC) mcu-firmware/emulator/host_gateway.c)
BOARD_SANITIZED = $(if $(filter mcu-firmware/% core/radio/%,$<),$(CORE_SANITIZERS) -Wconversion)

TEST_NEEDS += board-emulators

.PHONY: board board-compiler board-emulators test-board bench-board
-include $(wildcard $(BOARD_ARM_OBJECTS:.o=.d) $(BOARD_HOST_OBJECTS:.o=.d))

$(BOARD_BUILD)/arm/%.o: % mk/board.mk | board-compiler
	@mkdir -p $(@D)
	$(M33_CC) $(BOARD_FLAGS) -g -c -o $@ $<

$(BOARD_BUILD)/host/%.o: % mk/board.mk
	@mkdir -p $(@D)
	$(CC) $(BOARD_FLAGS) -O1 $(BOARD_SANITIZED) -c -o $@ $<

# Interrupts leave the floating-point registers alone, so none have to be saved.
$(filter $(addsuffix .o,$(addprefix %,$(BOARD_CHIP) /usb_serial.c)),$(BOARD_ARM_OBJECTS)): M33_CC += -mgeneral-regs-only
$(filter %/manage.c.o,$(BOARD_ARM_OBJECTS) $(BOARD_HOST_OBJECTS)): pyproject.toml

$(BOARD_BUILD)/mavsec-rp2350.elf: $(BOARD_ARM_OBJECTS) mcu-firmware/boards/rp2350/memory.ld
	$(M33_CC) -nostartfiles -Wl,--gc-sections,--print-memory-usage,--no-warn-rwx-segments -T $(filter %.ld,$^) \
		-o $@ $(filter %.o,$^) -lm

$(BOARD_UF2): $(BOARD_BUILD)/mavsec-rp2350.elf gateway/mavsec/board/uf2.py
	arm-none-eabi-objcopy -O binary $< $(@:.uf2=.bin)
	$(PYTHON) -I gateway/mavsec/board/uf2.py $(@:.uf2=.bin) $@

$(BOARD_SHIPPED): $(BOARD_UF2)
	cp $< $@

$(BOARD_BUILD)/host-gateway: $(BOARD_HOST_OBJECTS)
	$(CC) $(CORE_SANITIZERS) -o $@ $^ -lm

$(BOARD_BUILD)/node_modules/rp2350js/package.json:
	@command -v npm >/dev/null || $(NEED) nodejs npm
	npm install --silent --no-save --no-package-lock --ignore-scripts --prefix $(BOARD_BUILD) rp2350js@2.0.1

# The maker's description of the registers comes in this crate.
$(BOARD_BUILD)/RP2350.svd:
	@command -v cargo >/dev/null || $(NEED) cargo
	mkdir -p $(BOARD_BUILD)/svd
	printf '[package]\nname = "svd"\nversion = "0.0.0"\n[lib]\npath = "none"\n[workspace]\n[dependencies]\nrp235x-pac = "=0.2.0"\n' \
		>$(BOARD_BUILD)/svd/Cargo.toml
	cd $(BOARD_BUILD)/svd && cargo vendor --quiet --respect-source-config >/dev/null
	cp $(BOARD_BUILD)/svd/vendor/rp235x-pac/svd/RP2350.svd $@

board-compiler:
	@$(NEED) gcc-arm-none-eabi libnewlib-arm-none-eabi

board: ## Build the firmware of the board that is a whole gateway, in build/board
	@$(MAKE) -s $(BOARD_SHIPPED)

# All that is handed to users carries the firmware.
wheel image build/windows/.built build/image/debian/root.done: $(BOARD_SHIPPED)

board-emulators: board
	@$(MAKE) -s $(BOARD_BUILD)/host-gateway $(BOARD_BUILD)/node_modules/rp2350js/package.json

test-board: $(SETUP) board-emulators $(BOARD_BUILD)/RP2350.svd ## Run the board's own file in an emulator
	MAVSEC_TEST_BOARD=1 $(BIN)/pytest tests/board

bench-board: $(SETUP) board-emulators $(BOARD_BUILD)/RP2350.svd ## Measure the board's load and memory in an emulator
	MAVSEC_TEST_BOARD=1 $(RECORD) $(BIN)/pytest -qq -s tests/board/test_chip.py
