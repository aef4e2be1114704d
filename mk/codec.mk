CODEC := core/codec
CODEC_FUZZ := tests/gateway/codec/fuzz.c
CODEC_FUZZ_SOURCE := $(CODEC_FUZZ) $(wildcard $(CODEC)/*.c)
CODEC_CFLAGS := -std=c11 -O2 -g -I$(CODEC) -Icore/include -Werror -Wall -Wextra -Wpedantic -Wconversion -Wshadow -Wvla -Wundef \
	-Wcast-qual -Wstrict-prototypes -Wmissing-prototypes
CODEC_SEED ?= 1
CODEC_ROUNDS ?= 500

LINTS += lint-codec
TEST_NEEDS += build/codec/fuzz
TYPED += gateway/native/build_engine.py tools/codec_layouts.py bench/codec.py

.PHONY: lint-codec fuzz-codec cross-codec bench-codec

lint-codec:
	@mkdir -p build/codec
	$(CC) $(CODEC_CFLAGS) $(CODEC_FUZZ_SOURCE) -o build/codec/fuzz-native

build/codec/fuzz: $(CODEC_FUZZ) $(wildcard $(CODEC)/*)
	@mkdir -p $(@D)
	$(CC) -std=c11 -O1 -g -I$(CODEC) -Icore/include -fsanitize=address,undefined -fno-sanitize-recover=all $(CODEC_FUZZ_SOURCE) -o $@

fuzz-codec: build/codec/fuzz ## Fuzz the codec under ASan and UBSan (CODEC_SEED, CODEC_ROUNDS)
	$< $(CODEC_SEED) $(CODEC_ROUNDS)

cross-codec: lint-codec ## Check that the codec gives the same bytes on 32- and 64-bit ARM, under QEMU
	$(NEED) gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	arm-linux-gnueabihf-gcc $(CODEC_CFLAGS) -static $(CODEC_FUZZ_SOURCE) -o build/codec/fuzz-arm
	aarch64-linux-gnu-gcc $(CODEC_CFLAGS) -static $(CODEC_FUZZ_SOURCE) -o build/codec/fuzz-aarch64
	build/codec/fuzz-native $(CODEC_SEED) 30 >build/codec/digest
	qemu-arm build/codec/fuzz-arm $(CODEC_SEED) 30 | diff build/codec/digest -
	qemu-aarch64 build/codec/fuzz-aarch64 $(CODEC_SEED) 30 | diff build/codec/digest -
	@echo "The same on all three: $$(cat build/codec/digest)"

bench-codec: $(SETUP) ## Measure the codec's ratio and speed (LOGS="a.tlog b.tlog", else simulated traffic)
	$(BIN)/python bench/codec.py $(LOGS)
