# libFuzzer over every parser, and the same targets as plain programs, which the tests replay.

.PHONY: fuzz fuzzers

ALL_FUZZ_TARGETS := $(basename $(notdir $(sort $(wildcard tests/fuzz/targets/*.c))))
FUZZ_TARGETS ?= $(ALL_FUZZ_TARGETS)
FUZZ_SECONDS ?= 30

FUZZ_SOURCES := $(call files,tests/fuzz,*.c)
FUZZ_OBJECTS := $(FUZZ_SOURCES:%.c=$(BUILD)/obj/%.o)
FUZZ_OBJ := $(BUILD)/obj/tests/fuzz
FUZZ_PROGRAMS := $(ALL_FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)
CPU_FUZZ_PROGRAM := $(BUILD)/tests/fuzz/cpu
FUZZ_MAIN := $(FUZZ_OBJ)/replay.o

ifeq ($(VARIANT),fuzz)
FUZZ_MAIN := $(FUZZ_OBJ)/libfuzzer.o
$(FUZZ_PROGRAMS): private LDFLAGS += -fsanitize=fuzzer
# Loops over lanes would only slow the search for new paths.
$(BUILD)/obj/cpu-portable/%.o: CFLAGS += -fno-sanitize=fuzzer-no-link
$(BUILD)/obj/cpu-device/%.o: CFLAGS += -fno-sanitize-coverage=trace-cmp
endif

$(FUZZ_OBJECTS): $(BUILD)/obj/%.o: %.c $(DEPS_READY)
	@mkdir -p $(@D)
	$(CC) $(MAIN_CFLAGS) -c -o $@ $<

-include $(FUZZ_OBJECTS:.o=.d)

$(FUZZ_PROGRAMS): $(BUILD)/tests/fuzz/%: $(FUZZ_OBJ)/targets/%.o $(FUZZ_MAIN)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(MAIN_LIBS)

$(filter-out $(CPU_FUZZ_PROGRAM),$(FUZZ_PROGRAMS)): $(FUZZ_OBJ)/target.o $(LIBRARY)
$(CPU_FUZZ_PROGRAM): $(CPU_ENGINE_OBJECTS)
$(CPU_FUZZ_PROGRAM): private MAIN_LIBS = -lm -pthread
$(BUILD)/tests/fuzz/journal: private WRAPPED += mmap
$(BUILD)/tests/fuzz/lines: private WRAPPED += read

test test-full: $(FUZZ_PROGRAMS)

fuzzers: $(FUZZ_TARGETS:%=$(BUILD)/tests/fuzz/%)

fuzz: clang $(KREPLAY_BIN) $(VENV_READY)
	@$(MAKE) $(call variant,fuzz) EMBEDDED=$(BUILD)/parts fuzzers
	@$(WITH_KREPLAY) $(VENV)/bin/python tests/fuzz/seeds.py $(BUILD)/fuzz/corpus $(FUZZ_TARGETS)
	@FUZZ_OPTIONS="$(FUZZ_OPTIONS)" scripts/fuzz.sh $(BUILD)/fuzz $(FUZZ_SECONDS) $(FUZZ_TARGETS)
