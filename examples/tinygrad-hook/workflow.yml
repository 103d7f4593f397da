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
      - uses: actions/checkout@v7
        with: { persist-credentials: false }
      - run: pip install numpy tinygrad
      - uses: org/kreplay-action@v1
        env: { DEV: CUDA }
        with:
          run: python train.py && KREPLAY_SCHEDULE=train.py::jit python train.py --jit
