CODEC_FUZZERS := codec parser
# That fuzzer includes block.c.
CODEC_SOURCE_codec := tests/gateway/codec/fuzz_codec.c $(filter-out %/block.c,$(wildcard core/codec/*.c))
CODEC_SOURCE_parser := tests/gateway/codec/fuzz_parser.c $(wildcard core/mavlink/*.c)
CODEC_INPUTS := $(wildcard core/codec/* core/mavlink/* core/include/mavsec_codec.h core/include/mavsec_mavlink.h \
	tests/gateway/codec/*.[ch])
CODEC_CFLAGS := -std=c11 -Icore/codec -Icore/include -Werror -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla \
	-Wundef -Wcast-qual -Wstrict-prototypes -Wmissing-prototypes
CODEC_CC_sanitized := $(CC) -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -Wno-conversion \
	-Wno-sign-conversion
CODEC_CC_native := $(CC) -O2
CODEC_CC_arm := arm-linux-gnueabihf-gcc -O2 -static
CODEC_CC_aarch64 := aarch64-linux-gnu-gcc -O2 -static
CODEC_SEED ?= 1
CODEC_ROUNDS ?= 500

LINTS += lint-codec
TEST_NEEDS += $(CODEC_FUZZERS:%=build/codec/sanitized/%) build/codec/chip/.built
TYPED += gateway/native/build_engine.py $(wildcard tools/codec_*.py) bench/codec.py

.PHONY: lint-codec fuzz-codec cross-codec bench-codec

# The folder names the compiler, and the file the fuzzer.
build/codec/%: $(CODEC_INPUTS)
	@mkdir -p $(@D)
	$(CODEC_CC_$(*D)) $(CODEC_CFLAGS) $(CODEC_SOURCE_$(*F)) -o $@

build/codec/chip/.built: $(CODEC_INPUTS)
	@$(NEED) gcc-arm-none-eabi libnewlib-arm-none-eabi
	rm -rf $(@D) && mkdir -p $(@D)
	cd $(@D) && arm-none-eabi-gcc $(CODEC_CFLAGS) -I$(CURDIR)/core/include -mcpu=cortex-m33 -O2 -ffreestanding \
		-fcallgraph-info=su -c $(abspath $(wildcard core/codec/*.c core/mavlink/*.c))
	@touch $@

lint-codec: $(CODEC_FUZZERS:%=build/codec/native/%)

fuzz-codec: $(CODEC_FUZZERS:%=build/codec/sanitized/%) ## Fuzz the codec and the parser under ASan and UBSan (CODEC_SEED, CODEC_ROUNDS)
	for fuzzer in $^; do $$fuzzer $(CODEC_SEED) $(CODEC_ROUNDS) || exit; done

cross-codec: lint-codec ## Check that the codec and the parser give the same bytes on 32- and 64-bit ARM, under QEMU
	$(NEED) gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(MAKE) $(foreach cpu,arm aarch64,$(CODEC_FUZZERS:%=build/codec/$(cpu)/%))
	for fuzzer in $(CODEC_FUZZERS); do \
		build/codec/native/$$fuzzer $(CODEC_SEED) 30 >build/codec/digest || exit; \
		for cpu in arm aarch64; do \
			qemu-$$cpu build/codec/$$cpu/$$fuzzer $(CODEC_SEED) 30 | diff build/codec/digest - || exit; \
		done; \
		echo "The $$fuzzer gives the same on all three: $$(cat build/codec/digest)"; \
	done

bench-codec: $(SETUP) ## Measure the codec's ratio, memory and speed (LOGS="a.tlog b.tlog", else simulated traffic)
	$(BIN)/python bench/codec.py $(LOGS)
