# The worker: a compiler or an executor, which loads NVIDIA's libraries for the static binary.

WORKER_SOURCES := $(wildcard src/worker/*.c) src/base/seed_pattern.c src/base/wire.c
WORKER_OBJECTS := $(WORKER_SOURCES:%.c=$(BUILD)/obj/worker/%.o)

$(WORKER_OBJECTS): $(BUILD)/obj/worker/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(PART_CFLAGS) -c -o $@ $<

$(BUILD)/parts/kreplay-worker: $(WORKER_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) -Wl,--strip-debug -o $@ $^ -ldl

PARTS += $(BUILD)/parts/kreplay-worker
-include $(WORKER_OBJECTS:.o=.d)
