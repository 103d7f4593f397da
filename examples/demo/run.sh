#!/usr/bin/env bash
# Compares three kernels before and after a pull request that renames a variable in `scale`,
# unrolls the loop of `matvec`, and gets the bound of `window_sum` wrong.
set -euo pipefail

kreplay=${1:-kreplay}
here=$(dirname "$0")

echo "\$ kreplay diff $here/before.jsonl $here/after.jsonl"
status=0
"$kreplay" diff "$here/before.jsonl" "$here/after.jsonl" || status=$?
echo
if [ "$status" -ne 1 ]; then
	echo "The demo expected exit status 1, but kreplay gave $status." >&2
	exit 1
fi
echo "Exit status 1: this pull request would be red."
