# For runners that take only pushes: copy-pr-bot pushes a vetted commit to pull-request/N.
name: kernels

on:
  push:
    branches: [main, "pull-request/[0-9]+"]

permissions: {}

jobs:
  replay:
    runs-on: [self-hosted, linux]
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
      - run: pip install pytest --editable .
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          run: pytest tests/
          device: gpu
