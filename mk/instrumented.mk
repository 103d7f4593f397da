# The tests again, under sanitizers or counting lines.

.PHONY: clang test-sanitized coverage

clang:
	@scripts/packages.sh clang llvm libclang-rt-dev

# A test may expect a process to fail, or never see its stderr, so reports go to files.
test-sanitized: clang
	@rm -rf $(BUILD)/sanitized/reports && mkdir -p $(BUILD)/sanitized/reports
	@$(MAKE) $(call variant,sanitized) test; status=$$?; \
	scripts/sanitizer_reports.sh $(BUILD)/sanitized/reports && exit $$status

coverage: clang $(VENV_READY)
	@rm -rf $(BUILD)/coverage/counts
	@$(MAKE) $(call variant,coverage) test; status=$$?; \
	$(VENV)/bin/python scripts/line_coverage.py $(BUILD)/coverage && exit $$status

ifdef VARIANT
TEST_ENV := KREPLAY_TEST_VARIANT=$(VARIANT)
endif

ifeq ($(VARIANT),sanitized)
RUNTIME := $(RUNTIME_FOLDER)/libclang_rt.asan-$(shell uname -m).so
REPORTS := $(abspath $(BUILD))/reports
# Leaks are looked for in our programs alone, which ask for it. Short stacks keep NVRTC quick.
RUNTIME_OPTIONS := log_path=$(REPORTS)/report:leak_check_at_exit=0:allocator_may_return_null=1
RUNTIME_OPTIONS := $(RUNTIME_OPTIONS):malloc_context_size=8:quarantine_size_mb=16
TEST_ENV += LD_PRELOAD=$(RUNTIME) ASAN_OPTIONS=$(RUNTIME_OPTIONS)

ADAPTERS := $(BUILD)/obj/tests/instrumented

$(ADAPTERS)/%.o: tests/instrumented/%.c mk/instrumented.mk
	@mkdir -p $(@D)
	$(CC) $(PART_CFLAGS) -DRUNTIME='"$(RUNTIME)"' -DREPORTS='"$(REPORTS)"' \
		-DRUNTIME_OPTIONS='"$(RUNTIME_OPTIONS)"' -c -o $@ $<

$(KREPLAY_BIN) $(UNITS) $(filter-out $(CPU_FUZZ_PROGRAM),$(FUZZ_PROGRAMS)): \
	$(ADAPTERS)/kreplay.o $(ADAPTERS)/fibers.o
WRAPPED += execvpe makecontext swapcontext

$(BUILD)/parts/kreplay-worker: $(ADAPTERS)/worker.o
$(BUILD)/parts/kreplay-worker: private LDFLAGS += -Wl,--wrap=setrlimit
endif
