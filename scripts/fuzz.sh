#!/usr/bin/env bash
# Usage: fuzz.sh BUILD SECONDS TARGET...
# Runs each fuzzer in turn, with any further $FUZZ_OPTIONS. An input that makes one fail is saved
# where the tests replay it.
set -euo pipefail

build=$1
seconds=$2
shift 2
read -ra options <<<"${FUZZ_OPTIONS:-}"

# Most inputs become files, which is several times quicker in memory.
scratch=$(mktemp -d -p /dev/shm 2>/dev/null || mktemp -d)
trap 'rm -rf "$scratch"' EXIT
export TMPDIR=$scratch
export ASAN_OPTIONS=allocator_may_return_null=1:max_allocation_size_mb=1024
export UBSAN_OPTIONS=print_stacktrace=1

status=0
for target in "$@"; do
	findings=tests/fuzz/findings/$target
	log=$build/$target.log
	mkdir -p "$findings"
	if "$build/tests/fuzz/$target" -max_total_time="$seconds" -timeout=20 -close_fd_mask=1 \
		-dict="$build/corpus/$target.dict" -artifact_prefix="$findings/" "${options[@]}" \
		"$build/corpus/$target" "$findings" 2>"$log"; then
		sed -En "s/^#([0-9]+)\s+DONE +cov: ([0-9]+).*/$target: \1 runs, \2 edges/p" "$log"
	else
		echo "$target: FAILED; see $log"
		grep -E 'not so: |runtime error|^SUMMARY|^kreplay: |written to' "$log" || true
		status=1
	fi
	rmdir -p --ignore-fail-on-non-empty "$findings"
done
exit "$status"
