#!/usr/bin/env bash
# Usage: tool.sh NAME FOLDER
# Prints the path of a program that Debian does not package (act, actionlint, oxlint): from PATH,
# or from conda-forge, installed under FOLDER. Prints nothing where there is no micromamba.
set -euo pipefail

name=$1
prefix=$2/tools/$name

command -v "$name" && exit 0
if [[ ! -x $prefix/bin/$name ]]; then
	command -v micromamba >/dev/null || exit 0
	micromamba create --quiet --yes --prefix "$prefix" --override-channels --channel conda-forge \
		"$name" >&2
fi
echo "$prefix/bin/$name"
