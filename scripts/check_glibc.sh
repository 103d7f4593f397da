#!/usr/bin/env bash
# Usage: check_glibc.sh VERSION FILE...
# Fails if one of the files needs a newer glibc than that.
set -euo pipefail

for file in "${@:2}"; do
	newest=$({ echo "$1" && objdump -p "$file" | sed -n 's/.* GLIBC_//p'; } | sort -V | tail -n 1)
	if [[ $newest != "$1" ]]; then
		echo "$file needs glibc $newest, not $1" >&2
		exit 1
	fi
done
