#!/usr/bin/env bash
# Usage: glibc_needed.sh FILE...
# Prints the oldest glibc, from 2.17 on, that can load all of the ELF files among these.
set -euo pipefail

{
	echo 2.17
	for file in "$@"; do
		[[ $file == *.py ]] || objdump -p "$file" | sed -n 's/.* GLIBC_\(2\.[0-9]*\).*/\1/p'
	done
} | sort -V | tail -n 1
