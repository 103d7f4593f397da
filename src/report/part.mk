# The page's styles and scripts are embedded by the assembler, which the compiler does not track.
$(BUILD)/obj/src/report/html.o: $(wildcard src/report/page/*)

.PHONY: bench-report
bench-report: $(KREPLAY_BIN) venv
	@KREPLAY="$(abspath $(KREPLAY_BIN))" PYTHONPATH=tests:tests/report $(VENV)/bin/python tests/perf/report/page_cost.py

.PHONY: picture
picture: $(KREPLAY_BIN) venv
	@$(WITH_KREPLAY) PYTHONPATH=tests $(VENV)/bin/python tests/report/picture.py
