#!/usr/bin/env bash
# Usage: dist.sh KREPLAY DEPS FOLDER PYTHON PART...
# Writes the files of a release for this machine's architecture, and their SHA256SUMS.
set -euo pipefail

root=$(dirname "$(dirname "$(realpath "${BASH_SOURCE[0]}")")")
version=$("$1" --version | cut -d ' ' -f 2)
target=linux-$(uname -m)
pages=(README.md CONTRIBUTING.md SECURITY.md LICENSE docs examples)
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

copy_into "kreplay-$version-$target" "${pages[@]}"
cp "$out/kreplay-$target" "$work/kreplay-$version-$target/kreplay"
cp "$out/THIRD-PARTY-NOTICES-$target.txt" "$work/kreplay-$version-$target/THIRD-PARTY-NOTICES.txt"
pack "kreplay-$version-$target"

copy_into "kreplay-$version" "${pages[@]}" Makefile action.yml entrypoint.sh pyproject.toml \
	.ci .clang-format .clang-tidy .github .gitignore .oxlintrc.json mk scripts src tests
pack "kreplay-$version"

# A wheel's scripts are installed as they are, so no Python stands between the user and the binary.
wheel=$work/wheel/kreplay-$version
glibc=$("$root/scripts/glibc_needed.sh" "${@:5}")
install -D "$out/kreplay-$target" "$wheel.data/scripts/kreplay"
install -D -m 644 "$out/THIRD-PARTY-NOTICES-$target.txt" "$wheel.dist-info/THIRD-PARTY-NOTICES.txt"
cat >"$wheel.dist-info/WHEEL" <<END
Wheel-Version: 1.0
Generator: kreplay
Root-Is-Purelib: false
Tag: py3-none-manylinux_${glibc/./_}_$(uname -m)
END
cat - "$root/README.md" >"$wheel.dist-info/METADATA" <<END
Metadata-Version: 2.1
Name: kreplay
Version: $version
Summary: Tells a pull request what it did to a project's CUDA kernels
Description-Content-Type: text/markdown
Provides-Extra: nvrtc
Requires-Dist: cuda-toolkit[nvrtc,nvjitlink,cudart,crt,cccl]>=13,<14; extra == "nvrtc"

END
"$4" -m wheel pack "$work/wheel" --dest-dir "$out" >/dev/null

cd "$out"
sha256sum kreplay-* THIRD-PARTY-NOTICES-* >SHA256SUMS
