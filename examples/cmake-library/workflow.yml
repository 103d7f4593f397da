# Copy this to .github/workflows/. The build needs nvcc, and nothing here needs a GPU.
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
      - run: apt-get update && apt-get install --yes cmake git
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - run: cmake -B build && cmake --build build --parallel
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          capture: build
