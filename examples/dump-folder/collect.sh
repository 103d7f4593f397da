#!/usr/bin/env bash
# Makes a capture from a generator that dumps .cu files into its working folder, as nvFuser does.
#
# usage: collect.sh CAPTURE COMMAND... <test-names
#
# The command runs once for each line of input, with {} replaced by that line, in an empty folder.
# Dumps are numbered from the start of a process and pair by path, so one process for all the tests
# would let a new test renumber every kernel after it.
set -euo pipefail

capture=${1:?usage: collect.sh CAPTURE COMMAND... <test-names}
shift
mkdir "$capture"
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
export NVFUSER_DUMP=cuda_to_file

while IFS=$'\r' read -r name || [[ -n $name ]]; do
	[[ -n $name ]] || continue
	# One step of a path, and never a hidden one.
	folder=${name//\//%2F}
	folder=$capture/${folder/#./%2E}
	mkdir "$folder" "$work/run"
	(cd "$work/run" && "${@//\{\}/"$name"}" </dev/null)
	find "$work/run" -maxdepth 1 -name '*.cu' -exec mv -t "$folder" {} +
	rm -rf "$work/run"
done
