#!/usr/bin/env bash
# Usage: gpu-test.sh KREPLAY [PYTEST-ARGUMENT...]
# Runs the tests that need a GPU, on its real driver. It builds nothing and needs no network:
# Python's packages come from the tests' environment, from python3's own, or from the wheels of
# `make gpu-kit`.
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

has_packages() {
	"$1" -c 'import pytest, numpy, ml_dtypes; assert pytest.version_tuple >= (7,)' 2>/dev/null
}

has_packages "$python" || python=python3
if ! has_packages "$python"; then
	version=$(python3 -c 'import sysconfig; print(sysconfig.get_python_version())')
	if [[ ! -d $build/gpu-kit/$version ]]; then
		echo "python3 lacks pytest, numpy or ml_dtypes, and $build/gpu-kit/$version is missing." \
			"Run \`make gpu-kit GPU_PYTHON=$version\` on a machine with a network." >&2
		exit 2
	fi
	scratch=$(mktemp -d)
	trap 'rm -rf "$scratch"' EXIT
	python3 -m venv --without-pip "$scratch"
	python=$scratch/bin/python
	packages=$("$python" -c 'import sysconfig; print(sysconfig.get_path("purelib"))')
	for wheel in "$build/gpu-kit/$version"/*.whl; do
		"$python" -m zipfile -e "$wheel" "$packages"
	done
fi

tests=(tests/gpu/test_hardware.py tests/diff/test_{demo,results}.py)
tests+=(tests/capture/test_capture_{launches,libraries,modules,routes,schedules}.py)
if "$python" -c 'import tinygrad, cuda.core' 2>/dev/null; then
	tests+=(tests/capture/test_capture_clients.py)
else
	echo "skipped: capturing tinygrad and cuda.core, which are not installed"
fi
if ! "$python" -c 'import xdist' 2>/dev/null; then
	echo "skipped: capturing under pytest-xdist, which is not installed"
	tests+=(--deselect tests/capture/test_capture_schedules.py::test_pytest_names_schedules)
fi

# One test at a time, so that nothing disturbs the timing. The machine's plug-ins stay out.
export PYTEST_DISABLE_PLUGIN_AUTOLOAD=1
KREPLAY=$KREPLAY KREPLAY_TEST_DEVICE=gpu timeout --signal=INT 470 \
	"$python" -m pytest -p no:cacheprovider -rsf -m "not full" "${tests[@]}" "$@"
