# The compiler and flags of each instrumented build. Its targets, in instrumented.mk and fuzz.mk,
# run make again with VARIANT set and a BUILD of its own.

# $(call variant,NAME): the arguments of that second make.
variant = --no-print-directory VARIANT=$(1) BUILD=$(BUILD)/$(1) DEPS=$(DEPS) VENV=$(VENV)

SANITIZERS := -fsanitize=address,undefined -fno-omit-frame-pointer -DSANITIZED

ifdef VARIANT
# Warnings are gcc's business, in the ordinary build.
CFLAGS := -O1 -gline-tables-only -w
FORTIFY :=
endif

# One shared runtime serves the programs, and the parts that are loaded into Python.
ifeq ($(VARIANT),sanitized)
RUNTIME_FOLDER := $(shell clang -print-runtime-dir)
CC := clang $(SANITIZERS) -fsanitize-ignorelist=tests/instrumented/ignored.txt -shared-libasan \
	-Wl,-rpath,$(RUNTIME_FOLDER) -Qunused-arguments
STATIC :=
endif

# Every process counts straight into one mapped file, so that one that is killed or confined counts.
ifeq ($(VARIANT),coverage)
CC := clang -fprofile-instr-generate=$(abspath $(BUILD))/counts/%m%c.profraw -fcoverage-mapping \
	-fprofile-update=atomic -mllvm -runtime-counter-relocation -Qunused-arguments
endif

ifeq ($(VARIANT),fuzz)
CC := clang $(SANITIZERS) -fno-sanitize-recover=all -fsanitize=fuzzer-no-link -DFUZZING
CPU_ISAS := portable
endif
