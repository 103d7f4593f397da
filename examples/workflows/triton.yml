# Triton kernels with PyTorch tests, on a runner with no GPU. For cuTile, install
# "cuda-tile[tileiras]" as well.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  replay:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # the baseline
      pull-requests: read # the title and the base branch
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      # The tests need the CUDA build of torch, which brings Triton and NVRTC.
      - run: pip install --no-cache-dir torch numpy pytest --editable .
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          run: pytest tests/
