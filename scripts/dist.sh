#!/usr/bin/env bash
# Usage: dist.sh KREPLAY DEPS FOLDER
# Writes the files of a release for this machine's architecture, and their SHA256SUMS.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
version=$("$1" --version | cut -d ' ' -f 2)
target=linux-$(uname -m)
mkdir -p "$3"
out=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

pack() {
	tar -C "$work" --sort=name --owner=0 --group=0 --numeric-owner -czf "$out/$1.tar.gz" "$1"
}

copy_into() {
	local name
	mkdir -p "$work/$1"
	for name in "${@:2}"; do
		[[ ! -e $root/$name ]] || tar -C "$root" --exclude=__pycache__ -c "$name" | tar -C "$work/$1" -x
	done
}

install -s "$1" "$out/kreplay-$target"
"$root/scripts/notices.sh" "$2" >"$out/THIRD-PARTY-NOTICES-$target.txt"

copy_into "kreplay-$version-$target" README.md LICENSE docs examples
cp "$out/kreplay-$target" "$work/kreplay-$version-$target/kreplay"
cp "$out/THIRD-PARTY-NOTICES-$target.txt" "$work/kreplay-$version-$target/THIRD-PARTY-NOTICES.txt"
pack "kreplay-$version-$target"

copy_into "kreplay-$version" README.md LICENSE Makefile action.yml entrypoint.sh pyproject.toml \
	.ci .clang-format .clang-tidy .github bench docs examples mk scripts src tests
pack "kreplay-$version"

cd "$out"
sha256sum kreplay-* THIRD-PARTY-NOTICES-* >SHA256SUMS
