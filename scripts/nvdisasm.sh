#!/usr/bin/env bash
# Usage: nvdisasm.sh FOLDER
# Prints the folder that holds nvdisasm, after installing NVIDIA's wheel under FOLDER. It prints
# nothing, and installs nothing, where kreplay finds one already.
set -euo pipefail

target=$1/nvdisasm
places=$PATH:${CUDA_HOME:-}/bin:${CUDA_PATH:-}/bin:/usr/local/cuda/bin
if PATH=$places command -v nvdisasm >/dev/null; then
	exit 0
fi

mkdir -p "$1"
exec 9>"$target.lock"
flock 9
if [[ ! -d $target ]]; then
	echo "Installing nvdisasm from NVIDIA's wheel" >&2
	rm -rf "$target.partial"
	PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
		--no-deps --only-binary :all: --target "$target.partial" 'nvidia-cuda-nvdisasm==13.*' >&2
	mv "$target.partial" "$target"
fi
dirname "$(find "$target" -type f -name nvdisasm)"
