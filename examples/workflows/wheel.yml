# A Python package whose kernels nvcc builds. Its wheel is compared kernel by kernel, with no GPU.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  compare:
    runs-on: ubuntu-latest
    container: nvidia/cuda:13.0.1-devel-ubuntu24.04
    permissions:
      contents: read
      actions: read # the baseline
      pull-requests: read # the title and the base branch
    steps:
      - run: apt-get update && apt-get install --yes git python3-dev python3-venv
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - name: Build the wheel
        env:
          TORCH_CUDA_ARCH_LIST: "8.0 9.0" # PyTorch's extensions would ask a GPU for this
        run: |
          python3 -m venv "$RUNNER_TEMP/venv"
          "$RUNNER_TEMP/venv/bin/pip" wheel --no-deps --wheel-dir dist .
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          capture: dist/*.whl
