# The static binary, the parts inside it, and the libraries that it links.

CFLAGS ?= -O2 -g
WERROR ?= -Werror
STATIC ?= -static
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wundef $(WERROR)
LANGUAGE := -std=gnu11 -D_GNU_SOURCE -Isrc

# Ubuntu's compiler fortifies by default and Debian's does not; both should warn alike.
LANGUAGE += -U_FORTIFY_SOURCE
FORTIFY ?= $(if $(filter-out -O0,$(filter -O%,$(CFLAGS))),-D_FORTIFY_SOURCE=2)

# Parts run beside NVIDIA's libraries, so they are dynamic and see none of $(DEPS).
PART_CFLAGS = $(LANGUAGE) $(WARNINGS) $(CFLAGS) -fPIC -MMD -MP
MAIN_INCLUDES := -isystem $(DEPS)/include -DCURL_STATICLIB
MAIN_CFLAGS = $(LANGUAGE) $(FORTIFY) $(MAIN_INCLUDES) $(WARNINGS) $(CFLAGS) -MMD -MP

# A stamp's name holds the checksum of its recipe, so that checkouts can share what it stands for.
checksum = $(firstword $(shell cat $(1) </dev/null | cksum))
DEPS_READY := $(DEPS)/ready-$(call checksum,scripts/deps.sh)

$(DEPS_READY):
	scripts/deps.sh $(DEPS) $@

# This comes first, because a part.mk may question the compiler while it is being read.
ifeq ($(shell command -v $(firstword $(CC))),)
ifneq ($(MAKECMDGOALS),clean)
$(shell scripts/packages.sh gcc libc6-dev >&2)
endif
endif

# Each part.mk has a rule for a file in $(BUILD)/parts/ and appends that file to PARTS.
PARTS :=
PART_MAKEFILES := $(wildcard src/*/part.mk src/*/*/part.mk)
PART_FOLDERS := src/worker src/recorder/hook src/cpu
-include $(PART_MAKEFILES)

ALL_SOURCES := $(call files,src,*.c)
MAIN_SOURCES := $(filter-out $(addsuffix /%,$(PART_FOLDERS)),$(ALL_SOURCES))
MAIN_OBJECTS := $(MAIN_SOURCES:%.c=$(BUILD)/obj/%.o)
ENTRY_OBJECT := $(BUILD)/obj/src/cli/main.o
LIBRARY := $(BUILD)/libkreplay.a

# These would load the host's shared libraries into a static program; see src/github/no_nss.c.
WRAPPED := dlopen getaddrinfo gethostbyname getpwuid_r getservbyname getservbyname_r \
	getservbyport_r
# libarchive asks this for the character set of file names; see src/base/unpack.c.
WRAPPED += nl_langinfo
# A short cut for the small whole numbers that cJSON reads; see src/base/json.c.
WRAPPED += strtod
MAIN_LIBS = $(WRAPPED:%=-Wl,--wrap=%) -Wl,--start-group $(LIBRARY) @$(DEPS)/link-flags \
	-Wl,--end-group

$(MAIN_OBJECTS): $(BUILD)/obj/%.o: %.c $(DEPS_READY)
	@mkdir -p $(@D)
	$(CC) $(MAIN_CFLAGS) -c -o $@ $<

EMBEDDED ?= $(BUILD)/parts
$(BUILD)/obj/src/base/embedded.o: $(PARTS:$(BUILD)/parts/%=$(EMBEDDED)/%)
$(BUILD)/obj/src/base/embedded.o: private MAIN_CFLAGS += -Wa,-I$(EMBEDDED)

# Depending on the folders rebuilds the archive when a source file goes away.
$(LIBRARY): $(filter-out $(ENTRY_OBJECT),$(MAIN_OBJECTS)) $(sort $(dir $(MAIN_SOURCES)))
	@rm -f $@
	$(AR) qcs $@ $(filter %.o,$^)

$(KREPLAY_BIN): $(ENTRY_OBJECT) $(LIBRARY)
	$(CC) $(STATIC) $(LDFLAGS) -o $@ $(filter %.o,$^) $(MAIN_LIBS)

-include $(MAIN_OBJECTS:.o=.d)
