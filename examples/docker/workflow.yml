# Tests that run inside a container: kreplay is one static file, so mount it and capture in there.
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
      - run: docker build --tag my-test-image .
      - id: install
        uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with: { mode: install }
      - env:
          KREPLAY: ${{ steps.install.outputs.path }}
        run: >-
          docker run --rm -v "$KREPLAY:/kreplay:ro" -v "$PWD:/src" -w /src my-test-image
          /kreplay capture -o capture -- pytest tests/
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with: { capture: capture }
