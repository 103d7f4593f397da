# Installing, and the files of a release.

.PHONY: parts install dist

PREFIX ?= /usr/local
DIST ?= $(BUILD)/dist

# A release builds these alone first, against an old glibc.
parts: $(PARTS)

install: $(KREPLAY_BIN)
	install -D -s $< "$(DESTDIR)$(PREFIX)/bin/kreplay"
	install -D -m 644 -t "$(DESTDIR)$(PREFIX)/share/doc/kreplay" $(wildcard README.md docs/*.md)

dist: $(KREPLAY_BIN)
	scripts/dist.sh $< $(DEPS) "$(DIST)"
