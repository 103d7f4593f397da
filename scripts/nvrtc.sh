#!/usr/bin/env bash
# Usage: nvrtc.sh KREPLAY FOLDER [CUDA-VERSION]
# Prints a value for KREPLAY_NVRTC, after installing NVIDIA's wheels under FOLDER.
# With no version it prints nothing, and installs nothing, where kreplay finds an NVRTC already.
set -euo pipefail

default_version=13.0
kreplay=$1
folder=$2
version=${3:-}

if [[ -z $version ]]; then
	"$kreplay" doctor --nvrtc-path >/dev/null 2>&1 && exit 0
	if [[ -n ${KREPLAY_NVRTC:-} ]]; then
		# Another compiler must not quietly stand in for the one that was asked for.
		"$kreplay" doctor --nvrtc-path >&2
	fi
	version=$default_version
fi

if [[ ! $version =~ ^1[2-9](\.[0-9]+)?$ ]]; then
	echo "The CUDA version must be 12 or newer, written like 12, 12.8 or 13.0." >&2
	exit 2
fi

# NVRTC's wheel holds no headers; the next three do. nvJitLink assembles PTX.
if [[ $version == 12* ]]; then
	wheels=(nvidia-cuda-{nvrtc,runtime,nvcc,cccl}-cu12 nvidia-nvjitlink-cu12)
else
	wheels=(nvidia-cuda-{nvrtc,runtime,crt,cccl} nvidia-nvjitlink)
fi

target=$folder/cuda-$version
mkdir -p "$folder"
exec 9>"$target.lock"
flock 9
if [[ ! -d $target ]]; then
	echo "Installing NVRTC $version and CUDA's headers from NVIDIA's wheels" >&2
	python3 -m pip --version >/dev/null 2>&1 ||
		"$(dirname "${BASH_SOURCE[0]}")/packages.sh" python3 python3-pip ca-certificates
	rm -rf "$target.partial"
	PIP_ROOT_USER_ACTION=ignore python3 -m pip install --quiet --disable-pip-version-check \
		--no-deps --only-binary :all: --target "$target.partial" "${wheels[@]/%/==$version.*}" >&2
	mv "$target.partial" "$target"
fi
echo "$target"
