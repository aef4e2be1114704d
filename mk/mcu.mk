include mcu-firmware/firmware.mk

TEST_NEEDS += mcu-emulators
TYPED += bench/mcu.py

.PHONY: firmware firmware-compilers mcu-emulators bench-mcu

firmware-compilers:
	@$(NEED) gcc-arm-none-eabi libnewlib-arm-none-eabi gcc-avr avr-libc

firmware: firmware-compilers ## Build the coprocessor's images in build/firmware (CRYSTAL_MHZ=8)
	@$(MAKE) -s $(FIRMWARE_IMAGES)
	@umask 077 && rm -f $(FIRMWARE)/atmega2560-seed.bin && head -c 32 /dev/urandom >$(FIRMWARE)/atmega2560-seed.bin
	@echo "STM32F405:  $(FIRMWARE)/stm32f405-$(CRYSTAL_MHZ)mhz.bin, at 0x08000000"
	@echo "ATmega2560: $(FIRMWARE)/atmega2560.hex, and for one chip's EEPROM $(FIRMWARE)/atmega2560-seed.bin"

mcu-emulators: firmware-compilers
	@$(NEED) build-essential qemu-system-arm libsimavr-dev libelf-dev
	@$(MAKE) -s $(EMULATOR_PROGRAMS)

bench-mcu: $(SETUP) mcu-emulators ## Count the firmware's cycles on both chips, beside the paper's
	@$(MAKE) -s $(FIRMWARE)/stm32f405-8mhz.elf
	$(RECORD) $(BIN)/python -m bench.mcu
