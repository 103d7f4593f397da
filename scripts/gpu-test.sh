#!/usr/bin/env bash
# Usage: gpu-test.sh KREPLAY [PYTEST-ARGUMENT...]
# Runs the tests that need a GPU, on its real driver. It builds nothing and needs no network:
# Python's packages come from the tests' environment, or from the wheels of `make gpu-kit`.
set -euo pipefail

KREPLAY=$(realpath "$1")
shift
cd "$(dirname "${BASH_SOURCE[0]}")/.."
build=$(dirname "$KREPLAY")
python=${KREPLAY_VENV:-$build/venv}/bin/python

if [[ ! -x $KREPLAY ]]; then
	echo "$KREPLAY is missing. Run \`make gpu-kit\` first, on a machine with a network." >&2
	exit 2
fi
"$KREPLAY" doctor --device gpu

if ! "$python" -c 'import pytest' 2>/dev/null; then
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	python3 -m venv --without-pip "$scratch"
	python=$scratch/bin/python
	packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
	for wheel in "$build"/gpu-kit/*.whl; do
		"$python" -m zipfile -e "$wheel" "$packages"
	done
fi

tests=(tests/gpu/test_hardware.py tests/diff/test_{demo,results}.py)
tests+=(tests/capture/test_capture_{launches,modules,routes,schedules}.py)
if "$python" -c 'import tinygrad, cuda.core' 2>/dev/null; then
	tests+=(tests/capture/test_capture_clients.py)
else
	echo "skipped: capturing tinygrad and cuda.core, which are not installed"
fi

# One test at a time, so that nothing disturbs the timing.
KREPLAY=$KREPLAY KREPLAY_TEST_DEVICE=gpu timeout --signal=INT 470 \
	"$python" -m pytest -p no:cacheprovider -rsf -m "not full" "${tests[@]}" "$@"
