#!/usr/bin/env bash
# Usage: nvrtc.sh KREPLAY FOLDER [MAJOR.MINOR]
# Prints a value for KREPLAY_NVRTC, after installing NVIDIA's wheels under FOLDER.
# With no version it prints nothing, and installs nothing, where kreplay finds an NVRTC already.
set -euo pipefail

default_version=13.0
kreplay=$1
version=${3:-}

if [[ -z $version ]]; then
	"$kreplay" doctor --nvrtc-path >/dev/null 2>&1 && exit 0
	if [[ -n ${KREPLAY_NVRTC:-} ]]; then
		# Another compiler must not quietly stand in for the one that was asked for.
		"$kreplay" doctor --nvrtc-path >&2
	fi
	version=$default_version
fi

# NVRTC's wheel holds no headers, and nvJitLink assembles PTX. The wheels of one toolkit have
# different versions, which cuda-toolkit knows; only nvJitLink would be the newest of its major.
if [[ $version == 12.* ]]; then
	wheels=("cuda-toolkit[nvrtc,cudart,nvcc,cccl]" nvidia-nvjitlink-cu12)
else
	wheels=("cuda-toolkit[nvrtc,cudart,crt,cccl]" nvidia-nvjitlink)
fi
"$(dirname "${BASH_SOURCE[0]}")/wheels.sh" "$2/cuda-$version" "NVRTC $version and CUDA's headers" \
	"${wheels[@]/%/==$version.*}"
echo "$2/cuda-$version"
