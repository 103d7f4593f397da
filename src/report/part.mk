# The page's styles and scripts are embedded by the assembler, which the compiler does not track.
$(BUILD)/obj/src/report/html.o: $(wildcard src/report/page/*)
