# The C of the parser, the codec and the link, apart from Python.
FUZZERS := parser codec coding link
FUZZED_parser := $(wildcard core/mavlink/*.c)
# That fuzzer includes block.c.
FUZZED_codec := $(filter-out %/block.c,$(wildcard core/codec/*.c))
FUZZED_coding := $(addprefix core/link/,framing.c gf256.c reference.c shards.c siphash.c window.c) $(FUZZED_parser)
FUZZED_link := $(wildcard $(addsuffix /*.c,core/mavlink core/codec core/link core/src))
ENGINE_INPUTS := $(wildcard $(addsuffix /*,core/mavlink core/codec core/link core/src core/include) tests/core/engine/*.[ch])
ENGINE_CFLAGS := -std=c11 -fno-math-errno -ffp-contract=off -Icore/include -Werror -Wall -Wextra -Wpedantic -Wconversion \
	-Wshadow -Wvla -Wundef -Wcast-qual -Wstrict-prototypes -Wmissing-prototypes
ENGINE_CC_sanitized := $(CC) -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all \
	-Wno-conversion -Wno-sign-conversion
ENGINE_CC_native := $(CC) -O2
ENGINE_CC_arm := arm-linux-gnueabihf-gcc -O2 -static
ENGINE_CC_aarch64 := aarch64-linux-gnu-gcc -O2 -static
FUZZ_SEED ?= 1
FUZZ_ROUNDS ?= 500

LINTS += lint-engine
TEST_NEEDS += $(FUZZERS:%=build/fuzz/sanitized/%) build/codec/chip/.built
TYPED += gateway/native/build_engine.py $(wildcard tools/codec_*.py) bench/codec.py

.PHONY: lint-engine fuzz cross-engine bench-codec

# The folder names the compiler, and the file the fuzzer.
build/fuzz/%: $(ENGINE_INPUTS)
	@mkdir -p $(@D)
	$(ENGINE_CC_$(*D)) $(ENGINE_CFLAGS) $(if $(filter codec,$(*F)),-Icore/codec,-iquote core/link -iquote core/src) \
		tests/core/engine/fuzz_$(*F).c $(FUZZED_$(*F)) -lm -o $@

build/codec/chip/.built: $(ENGINE_INPUTS)
	@$(NEED) gcc-arm-none-eabi libnewlib-arm-none-eabi
	rm -rf $(@D) && mkdir -p $(@D)
	cd $(@D) && arm-none-eabi-gcc $(ENGINE_CFLAGS) -I$(CURDIR)/core/include -mcpu=cortex-m33 -O2 -ffreestanding \
		-fcallgraph-info=su -c $(abspath $(wildcard core/codec/*.c core/mavlink/*.c))
	@touch $@

lint-engine: $(FUZZERS:%=build/fuzz/native/%)

fuzz: $(FUZZERS:%=build/fuzz/sanitized/%) ## Fuzz the parser, the codec and the link under ASan and UBSan (FUZZ_SEED, FUZZ_ROUNDS)
	for fuzzer in $^; do $$fuzzer $(FUZZ_SEED) $(FUZZ_ROUNDS) || exit; done

cross-engine: lint-engine ## Check that they give the same bytes on 32- and 64-bit ARM, under QEMU
	$(NEED) gcc-arm-linux-gnueabihf libc6-dev-armhf-cross gcc-aarch64-linux-gnu libc6-dev-arm64-cross qemu-user
	$(MAKE) $(foreach cpu,arm aarch64,$(FUZZERS:%=build/fuzz/$(cpu)/%))
	for fuzzer in $(FUZZERS); do \
		build/fuzz/native/$$fuzzer $(FUZZ_SEED) 30 >build/fuzz/digest || exit; \
		for cpu in arm aarch64; do \
			qemu-$$cpu build/fuzz/$$cpu/$$fuzzer $(FUZZ_SEED) 30 | diff build/fuzz/digest - || exit; \
		done; \
		echo "$$fuzzer gives the same on all three: $$(cat build/fuzz/digest)"; \
	done

bench-codec: $(SETUP) ## Measure the codec's ratio, memory and speed (LOGS="a.tlog b.tlog", else simulated traffic)
	$(RECORD) $(BIN)/python bench/codec.py $(LOGS)
