# tinygrad's own CUDA backend, on a runner with no GPU: the CPU device stands in for one.
name: kernels
on:
  push:
    branches: [main]
  pull_request:

permissions: { contents: read, actions: read, pull-requests: read }

jobs:
  replay:
    runs-on: ubuntu-latest
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - run: pip install numpy tinygrad
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        env: { DEV: CUDA }
        with:
          run: python train.py && KREPLAY_SCHEDULE=train.py::jit python train.py --jit
