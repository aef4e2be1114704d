LINTS += lint-core
TEST_NEEDS += core-tools
BENCHES += bench-core
TYPED += gateway/native/build_core.py tools/fourq tools/probe bench/handshake.py

.PHONY: lint-core core-tools bench-core

# The chips' builds have warnings as errors too, and the tests make them.
lint-core:
	for field in "" -DMAVSEC_FIELD_32; do \
		$(CC) -std=c11 -O2 -ffreestanding -fsyntax-only -Icore/include $$field -Werror -Wall -Wextra -Wpedantic \
			-Wconversion -Wshadow -Wundef -Wvla -Wcast-qual -Wstrict-prototypes -Wmissing-prototypes \
			-Icore/src -DUSE_BPV=1 core/src/*.c mcu-firmware/src/*.c || exit; \
	done

core-tools: $(SETUP) firmware-compilers
	@$(NEED) clang valgrind libsodium-dev libsimavr-dev libelf-dev qemu-user \
		gcc-aarch64-linux-gnu libc6-dev-arm64-cross gcc-arm-linux-gnueabihf libc6-dev-armhf-cross

bench-core: $(SETUP) ## Measure a handshake's CPU time, and FourQ beside libsodium's X25519
	$(RECORD) $(BIN)/python bench/handshake.py
