# Installing, and the files of a release.

.PHONY: parts install dist

PREFIX ?= /usr/local
DIST ?= $(BUILD)/dist
# What `make demo` or `make test` fetched on a machine that had no NVRTC.
FETCHED_NVRTC ?= $(wildcard $(DEPS)/cuda-*[0-9])

# A release builds these alone first, against an old glibc.
parts: $(PARTS)

install: $(KREPLAY_BIN)
	install -D -s $< "$(DESTDIR)$(PREFIX)/bin/kreplay"
	install -d "$(DESTDIR)$(PREFIX)/share/doc/kreplay"
	tar -c --exclude=__pycache__ $(wildcard *.md) docs examples | \
		tar -x --no-same-owner -C "$(DESTDIR)$(PREFIX)/share/doc/kreplay"
	for nvrtc in $(FETCHED_NVRTC); do install -d "$(DESTDIR)$(PREFIX)/lib/kreplay" && \
		cp -R "$$nvrtc" "$(DESTDIR)$(PREFIX)/lib/kreplay" || exit; done

dist: $(KREPLAY_BIN) $(VENV_READY)
	scripts/dist.sh $< $(DEPS) "$(DIST)" $(VENV)/bin/python $(PARTS)
