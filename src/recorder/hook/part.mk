# The LD_PRELOAD library that `kreplay capture` puts into a command.

HOOK_SOURCES := $(wildcard src/recorder/hook/*.c src/recorder/hook/*.S src/base/sample.c src/binary/image.c src/binary/sections.c src/binary/fatbin.c) \
	$(patsubst %,src/ptx/%.c,lexer link problem scan types)
HOOK_OBJECTS := $(HOOK_SOURCES:%=$(BUILD)/obj/hook/%.o)

$(HOOK_OBJECTS): $(BUILD)/obj/hook/%.o: % | $(DEPS_READY)
	@mkdir -p $(@D)
	$(CC) $(PART_CFLAGS) -fvisibility=hidden -ftls-model=initial-exec -c -o $@ $<

$(BUILD)/parts/libkreplay-hook.so: $(HOOK_OBJECTS)
	@mkdir -p $(@D)
	$(CC) -shared -s $(PART_LDFLAGS) -Wl,-z,now,-z,defs,-Bsymbolic -o $@ $^ \
		-l:liblz4.a -Wl,--exclude-libs,liblz4.a -ldl -lpthread

PARTS += $(BUILD)/parts/libkreplay-hook.so

-include $(HOOK_OBJECTS:.o=.d)
