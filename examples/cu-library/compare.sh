#!/usr/bin/env bash
# Compares a folder of hand-written kernels with the same folder at another commit.
#
# usage: compare.sh COMMIT FOLDER [options of kreplay diff]
set -euo pipefail

commit=${1:?usage: compare.sh COMMIT FOLDER [options]}
folder=${2:?usage: compare.sh COMMIT FOLDER [options]}
shift 2

base=$(mktemp -d)
trap 'rm -rf "$base"' EXIT
git -C "$folder" archive "$commit" . | tar -x -C "$base" || exit 2
"${KREPLAY:-kreplay}" diff "$base" "$folder" "$@"
