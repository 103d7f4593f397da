# make          build/kreplay, one static file
# make demo     a small before and after, compiled and launched
# make test     unit and end-to-end tests; test-full adds the slow ones
# make test-sanitized, make coverage and make fuzz do the same with clang's instruments
# make bench    speed and memory, beside baselines
# make lint     formatters and linters; make format applies the formatters
# make generate the inputs in action.yml and the manual, from the option table
# make install  the binary and its docs, under PREFIX; make dist packs a release
#
# Each target installs what it lacks. docs/internals/building.md describes the variables.

BUILD ?= build
DEPS ?= $(or $(KREPLAY_DEPS),$(BUILD)/deps)
VENV ?= $(or $(KREPLAY_VENV),$(BUILD)/venv)
KREPLAY_BIN := $(BUILD)/kreplay

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:
# V=1 shows the commands.
$(V).SILENT:
.PHONY: all clean

all: $(KREPLAY_BIN)

# $(call files,FOLDERS,PATTERN): the matching files under those of the folders that exist.
files = $(if $(wildcard $(1)),$(sort $(shell find $(wildcard $(1)) -type f -name '$(2)')))

include mk/variants.mk
include mk/build.mk
include mk/test.mk
include mk/bench.mk
include mk/fuzz.mk
include mk/instrumented.mk
include mk/lint.mk
include mk/dist.mk

# Keeps the dependencies and the Python environment, which are slow to make.
clean:
	rm -rf $(KREPLAY_BIN) $(LIBRARY) $(addprefix $(BUILD)/,obj parts tests tidy)
