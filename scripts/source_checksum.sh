#!/usr/bin/env bash
# Prints a checksum of all that the binary is built from.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/.."

find Makefile mk scripts src -name __pycache__ -prune -o -type f -print0 | LC_ALL=C sort -z |
	xargs -0 sha256sum | sha256sum | cut -c 1-16
