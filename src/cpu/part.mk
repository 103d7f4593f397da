# The CPU device: a libcuda.so.1 that needs only glibc.

CPU_DEVICE := $(BUILD)/parts/libcuda.so.1
CPU_VECTOR_SOURCES := $(wildcard src/cpu/ops/vector/*.c)
CPU_ENGINE_SOURCES := $(wildcard src/cpu/*.c $(patsubst %,src/cpu/%/*.c,run ops decode))
CPU_DRIVER_SOURCES := $(wildcard src/cpu/libcuda/*.c)

# The vector code is built for each instruction set, and one is chosen at run time.
CPU_ISAS ?= portable $(if $(filter x86_64%,$(shell $(CC) -dumpmachine)),avx2 avx512)
CPU_FLAGS_avx2 := -DBUILD_AVX2 -mavx2 -mfma -mf16c -mbmi -mbmi2 -mpopcnt
CPU_FLAGS_avx512 := -DBUILD_AVX512 -mavx512f -mavx512vl -mavx512bw -mavx512dq -mfma -mf16c \
	-mbmi -mbmi2 -mpopcnt -mprefer-vector-width=512

# Results must be the same bits everywhere, so nothing may be fused behind the code's back.
CPU_CFLAGS = $(PART_CFLAGS) -fvisibility=hidden -ffp-contract=off -fno-math-errno \
	-fno-trapping-math -Wno-psabi

CPU_COMMON_OBJECTS := $(patsubst %,$(BUILD)/obj/cpu-common/%.o,$(addprefix base/,alloc arena map) \
	$(addprefix ptx/,body declaration expression lexer module operand problem types))
CPU_ENGINE_OBJECTS := $(CPU_COMMON_OBJECTS) \
	$(CPU_ENGINE_SOURCES:src/cpu/%.c=$(BUILD)/obj/cpu-device/%.o) \
	$(foreach isa,$(CPU_ISAS),$(CPU_VECTOR_SOURCES:src/cpu/ops/vector/%.c=$(BUILD)/obj/cpu-$(isa)/%.o))
CPU_OBJECTS := $(CPU_ENGINE_OBJECTS) $(CPU_DRIVER_SOURCES:src/cpu/%.c=$(BUILD)/obj/cpu-device/%.o)

$(BUILD)/obj/cpu-device/%.o: src/cpu/%.c
	@mkdir -p $(@D)
	$(CC) $(CPU_CFLAGS) -c $< -o $@

$(BUILD)/obj/cpu-device/libcuda/unsupported.o: private CPU_CFLAGS += \
	-DNAMES_WITH_ROWS='" $(shell sed -n 's/^.define CALL_cu\([^ ]*\).*/\1/p' src/cuda/calls.h)"'

$(CPU_COMMON_OBJECTS): $(BUILD)/obj/cpu-common/%.o: src/%.c | $(DEPS_READY)
	@mkdir -p $(@D)
	$(CC) $(CPU_CFLAGS) -c $< -o $@

define CPU_VECTOR_RULE
$(BUILD)/obj/cpu-$(1)/%.o: src/cpu/ops/vector/%.c
	@mkdir -p $$(@D)
	$$(CC) $$(CPU_CFLAGS) -O3 $$(CPU_FLAGS_$(1)) -c $$< -o $$@
endef
$(foreach isa,$(CPU_ISAS),$(eval $(call CPU_VECTOR_RULE,$(isa))))

$(CPU_DEVICE): $(CPU_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -shared -Wl,-soname,libcuda.so.1,-Bsymbolic,-z,defs,--strip-debug $^ -lm -lpthread -o $@

PARTS += $(CPU_DEVICE)
-include $(CPU_OBJECTS:.o=.d)

# Our libcudart, once for each major version of CUDA. Only its soname and its symbols' version are
# NVIDIA's: preloaded by that file name, it would lose to a copy on a program's DT_RPATH.
define CUDART_RULES
CUDART_OBJECTS_$(1) := $(patsubst src/cpu/libcudart/%.c,$(BUILD)/obj/cudart-$(1)/%.o,\
	$(wildcard src/cpu/libcudart/*.c))

$(BUILD)/obj/cudart-$(1)/%.o: src/cpu/libcudart/%.c
	@mkdir -p $$(@D)
	$$(CC) $$(PART_CFLAGS) -Os -fvisibility=hidden -DRUNTIME_VERSION=$(2) -c $$< -o $$@

$(BUILD)/parts/libkreplay-cudart.so.$(1): $$(CUDART_OBJECTS_$(1))
	@mkdir -p $$(@D)
	$$(CC) $$(LDFLAGS) -shared -Wl,-soname,libcudart.so.$(1),--default-symver,-Bsymbolic \
		-Wl,--strip-debug $$^ -ldl -lpthread -o $$@

PARTS += $(BUILD)/parts/libkreplay-cudart.so.$(1)
-include $$(CUDART_OBJECTS_$(1):.o=.d)
endef
$(eval $(call CUDART_RULES,12,12090))
$(eval $(call CUDART_RULES,13,13000))

$(BUILD)/tests/cpu/unused_rows: tests/cpu/unused_rows.c $(CPU_ENGINE_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CPU_CFLAGS) $(LDFLAGS) $< $(CPU_ENGINE_OBJECTS) -lm -lpthread -o $@

test test-full: $(BUILD)/tests/cpu/unused_rows

.PHONY: bench-cpu

# Since gcc 12, -O2 vectorises some loops, so the baseline is built both ways.
CPU_BASELINES := $(BUILD)/bench/cpu/scalar.so $(BUILD)/bench/cpu/vectorised.so

$(CPU_BASELINES): tests/perf/cpu/scalar.c
	@mkdir -p $(@D)
	gcc -O2 $(if $(findstring scalar,$(@F)),-fno-tree-vectorize) -shared -fPIC $< -lm -o $@

bench-cpu: $(BUILD)/kreplay $(CPU_BASELINES) $(TORCH_READY)
	@$(WITH_KREPLAY) PYTHONPATH=tests:tests/cpu TRITON_CACHE_DIR=$(BUILD)/tests/triton-cache \
		OMP_NUM_THREADS=1 $(KREPLAY_TORCH_VENV)/bin/python tests/perf/cpu/run.py \
		$(CPU_BASELINES) $(BENCH_ARGS)
