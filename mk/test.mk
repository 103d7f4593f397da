# Tests and the demo, with the Python environment and NVRTC that they need.

.PHONY: test test-full gpu-kit gpu-test units venv demo

REQUIREMENTS := $(call files,tests,requirements.txt)
FULL_REQUIREMENTS := $(REQUIREMENTS) $(call files,tests,requirements-full.txt)
VENV_READY := $(VENV)/ready-$(call checksum,$(REQUIREMENTS))
FULL_VENV_READY := $(VENV)/full-$(call checksum,$(FULL_REQUIREMENTS))

$(VENV_READY):
	scripts/venv.sh $(VENV) $@ $(REQUIREMENTS)

$(FULL_VENV_READY): | $(VENV_READY)
	scripts/venv.sh $(VENV) $@ $(FULL_REQUIREMENTS)

venv: $(VENV_READY)

# Each build of PyTorch takes gigabytes, and an environment of its own.
export KREPLAY_TORCH_VENV ?= $(abspath $(VENV))-torch
export KREPLAY_TORCH12_VENV ?= $(abspath $(VENV))-torch12
TORCH_READY := $(KREPLAY_TORCH_VENV)/ready-$(call checksum,$(call files,tests,requirements-torch.txt))
TORCH12_READY := $(KREPLAY_TORCH12_VENV)/ready-$(call checksum,$(call files,tests,requirements-torch12.txt))

$(TORCH_READY):
	scripts/venv.sh $(@D) $@ $(call files,tests,requirements-torch.txt)

$(TORCH12_READY):
	scripts/venv.sh $(@D) $@ $(call files,tests,requirements-torch12.txt)

UNIT_SOURCES := $(wildcard tests/unit/*.c)
UNIT_OBJECTS := $(UNIT_SOURCES:%.c=$(BUILD)/obj/%.o)
UNIT_SUPPORT := $(filter-out $(BUILD)/obj/tests/unit/test_%,$(UNIT_OBJECTS))
UNITS := $(patsubst %.c,$(BUILD)/%,$(wildcard tests/unit/test_*.c))
CMOCKA_READY := $(BUILD)/tests/cmocka-ready

$(CMOCKA_READY): | $(DEPS_READY)
	scripts/packages.sh libcmocka-dev
	@mkdir -p $(@D) && touch $@

$(UNIT_OBJECTS): $(BUILD)/obj/%.o: %.c $(DEPS_READY) | $(CMOCKA_READY)
	@mkdir -p $(@D)
	$(CC) $(MAIN_CFLAGS) -c -o $@ $<

# A part.mk may give one of these further objects as prerequisites.
$(UNITS): $(BUILD)/%: $(BUILD)/obj/%.o $(UNIT_SUPPORT) $(LIBRARY)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(MAIN_LIBS) -lcmocka

units: $(UNITS)

-include $(UNIT_OBJECTS:.o=.d)

# What the tests and the manual's examples run, and a minimal system lacks.
PROGRAMS_READY := $(BUILD)/tests/programs-ready

$(PROGRAMS_READY): | $(DEPS_READY)
	scripts/packages.sh g++ git jq zstd
	@mkdir -p $(@D) && touch $@

test test-full: $(PROGRAMS_READY)

# For the tests of nvcc projects.
$(BUILD)/tests/full-programs-ready: | $(PROGRAMS_READY)
	scripts/packages.sh cmake libgtest-dev
	@touch $@

test-full: $(BUILD)/tests/full-programs-ready

# Starts a recipe: sets KREPLAY, and KREPLAY_NVRTC where the machine has no NVRTC of its own.
WITH_KREPLAY = export KREPLAY="$(abspath $(KREPLAY_BIN))" && \
	nvrtc=$$(scripts/nvrtc.sh "$$KREPLAY" "$(abspath $(DEPS))") && \
	if [ -n "$$nvrtc" ]; then export KREPLAY_NVRTC="$$nvrtc"; fi &&

test: $(KREPLAY_BIN) $(UNITS) $(VENV_READY)
	@$(WITH_KREPLAY) $(TEST_ENV) $(VENV)/bin/python scripts/run_tests.py $(UNITS) -- \
		-m "not full" $(PYTEST_ARGS)

test-full: $(KREPLAY_BIN) $(UNITS) $(FULL_VENV_READY) $(TORCH_READY) $(TORCH12_READY)
	@$(WITH_KREPLAY) KREPLAY_ACT=$$(scripts/tool.sh act "$(abspath $(DEPS))") \
		$(VENV)/bin/python scripts/run_tests.py $(UNITS) -- $(PYTEST_ARGS)

# All that gpu-test needs on a machine without a network: 22 MB for each version of Python.
GPU_PYTHON ?= 3.10 3.11 3.12 3.13

gpu-kit: $(KREPLAY_BIN) $(VENV_READY)
	scripts/gpu-kit.sh $(VENV)/bin/python $(BUILD)/gpu-kit "$(GPU_PYTHON)" $(REQUIREMENTS)

gpu-test:
	@scripts/gpu-test.sh $(KREPLAY_BIN) $(PYTEST_ARGS)

demo: $(KREPLAY_BIN)
	@$(WITH_KREPLAY) examples/demo/run.sh "$$KREPLAY"
