# The usual set-up: the default branch uploads baselines, and everything else is compared with them.
name: kernels

on:
  push:
    branches: [main, "release/*"]
  pull_request:
  merge_group:
  workflow_dispatch:

permissions: {}

jobs:
  replay:
    runs-on: ubuntu-latest
    permissions:
      contents: read
      actions: read # the baseline
      pull-requests: write # the comment; `read` is enough without it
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
          baseline-branches: main, release/*
          if-stale-baseline: wait
          comment: true
