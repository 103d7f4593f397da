# Benchmarks on one of GitHub's GPU runners. Name the group that you put it in, in `runs-on`.
# A fork's pull request is left to ok-to-test.yml, so that strangers cannot spend its minutes.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  benchmark:
    runs-on: { group: gpu }
    if: ${{ !github.event.pull_request.head.repo.fork }}
    timeout-minutes: 60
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
      - run: pip install --no-cache-dir torch numpy pytest pytest-benchmark --editable .
      - run: pytest benchmarks/ --benchmark-json=results.json
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          benchmarks: results.json
          artifact-name: kreplay-benchmarks
