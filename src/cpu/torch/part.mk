# The PyTorch plug-in is carried as source.

PLUG_IN_PARTS := $(patsubst src/cpu/torch/%,$(BUILD)/parts/%,$(wildcard src/cpu/torch/*.py))

$(PLUG_IN_PARTS): $(BUILD)/parts/%: src/cpu/torch/%
	@mkdir -p $(@D)
	cp $< $@

PARTS += $(PLUG_IN_PARTS)
