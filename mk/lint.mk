# Formatters and linters.

.PHONY: lint format generate lint-format lint-tidy lint-shell lint-workflows lint-python lint-page

CODE_FOLDERS := src tests examples scripts
C_FILES := $(call files,src tests,*.[ch])
SHELL_FILES := $(wildcard entrypoint.sh .ci/run) $(call files,$(CODE_FOLDERS),*.sh)
TYPED_PYTHON := $(call files,$(filter-out tests,$(CODE_FOLDERS)) tests/perf,*.py)
WORKFLOWS := $(call files,.github/workflows examples,*.yml)

# clang-format's output changes between versions, so 14 is used wherever it can be had.
CLANG_FORMAT ?= $$(command -v clang-format-14 || echo clang-format)
CLANG_TIDY ?= $$(command -v clang-tidy-14 || echo clang-tidy)
LINTERS_READY := $(BUILD)/tidy/linters-ready

$(LINTERS_READY): | $(DEPS_READY)
	scripts/packages.sh 'clang-format-14|clang-format' 'clang-tidy-14|clang-tidy' shellcheck
	@mkdir -p $(@D) && touch $@

lint: lint-format lint-tidy lint-shell lint-workflows lint-python lint-page

lint-format: $(LINTERS_READY)
	@$(CLANG_FORMAT) --dry-run --Werror $(C_FILES)

TIDY_STAMPS := $(patsubst %.c,$(BUILD)/tidy/%.ok,$(ALL_SOURCES) $(UNIT_SOURCES))
TIDY_FLAGS = $(LANGUAGE) $(MAIN_INCLUDES)
# The analyzer's default budget per function is ten times this, and most of the run time.
ANALYZER_BUDGET := -Xclang -analyzer-config -Xclang max-nodes=20000

$(TIDY_STAMPS): $(BUILD)/tidy/%.ok: %.c .clang-tidy | $(LINTERS_READY) $(CMOCKA_READY)
	@mkdir -p $(@D)
	@echo clang-tidy $<
	@$(CC) $(TIDY_FLAGS) -MM -MP -MT $@ -MF $(@:.ok=.d) $<
	@$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) $(ANALYZER_BUDGET) -fno-caret-diagnostics
	@touch $@

lint-tidy: $(TIDY_STAMPS)

-include $(TIDY_STAMPS:.ok=.d)

lint-shell: $(LINTERS_READY)
	shellcheck $(SHELL_FILES)

lint-workflows: $(LINTERS_READY) $(VENV_READY)
	$(VENV)/bin/zizmor --offline --quiet --strict-collection action.yml $(WORKFLOWS)
	@actionlint=$$(scripts/tool.sh actionlint "$(abspath $(DEPS))") && \
	if [ -n "$$actionlint" ]; then "$$actionlint" $(WORKFLOWS); \
	else echo "skipped: actionlint (install it, or micromamba, to check the workflows)"; fi

lint-python: $(VENV_READY)
	$(VENV)/bin/ruff check --quiet .
	$(VENV)/bin/ruff format --quiet --diff .
	$(VENV)/bin/mypy $(TYPED_PYTHON)

# The page's scripts share one scope, so names can only be checked in all of them together.
lint-page: | $(DEPS_READY)
	@mkdir -p $(BUILD)/tidy && cat src/report/page/*.js >$(BUILD)/tidy/page.js
	@oxlint=$$(scripts/tool.sh oxlint "$(abspath $(DEPS))") && \
	if [ -n "$$oxlint" ]; then "$$oxlint" --no-ignore --config .oxlintrc.json $(BUILD)/tidy/page.js; \
	else echo "skipped: oxlint (install it, or micromamba, to check the page's scripts)"; fi

format: $(LINTERS_READY) $(VENV_READY)
	@$(CLANG_FORMAT) -i $(C_FILES)
	$(VENV)/bin/ruff check --quiet --select I --fix .
	$(VENV)/bin/ruff format --quiet .

generate: $(KREPLAY_BIN) $(VENV_READY)
	$(VENV)/bin/python scripts/generate_action.py $(KREPLAY_BIN)
