#!/usr/bin/env bash
# Usage: nvdisasm.sh FOLDER
# Prints the path of nvdisasm, after installing NVIDIA's wheel under FOLDER.
set -euo pipefail

"$(dirname "${BASH_SOURCE[0]}")/wheels.sh" "$1/nvdisasm" nvdisasm 'nvidia-cuda-nvdisasm==13.*'
find "$1/nvdisasm" -type f -name nvdisasm -print -quit
