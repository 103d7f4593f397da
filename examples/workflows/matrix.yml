# A large suite: two jobs capture it in parts, three compare it in shards, and one gives the verdict.
# Make `verdict` the required check. Either half also works without the other.
name: kernels

on:
  push:
    branches: [main]
  pull_request:

permissions: {}

jobs:
  capture:
    runs-on: ubuntu-latest
    strategy:
      matrix:
        include:
          - { part: 1, tests: tests/ops }
          - { part: 2, tests: tests/models }
    permissions:
      contents: read
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - run: pip install pytest --editable .
      - id: capture
        uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        env:
          TESTS: ${{ matrix.tests }}
        with:
          mode: capture
          run: pytest "$TESTS"
          part: ${{ matrix.part }}/2
      - uses: actions/upload-artifact@bbbca2ddaa5d8feaa63e36b76fdaad77386f024f # v7.0.0
        with:
          name: part-${{ matrix.part }}
          path: ${{ steps.capture.outputs.capture }}
          overwrite: true

  compare:
    needs: capture
    runs-on: ubuntu-latest
    strategy:
      fail-fast: false # a shard with findings must not cancel the others
      matrix:
        shard: [1, 2, 3]
    permissions:
      contents: read
      actions: read # the baseline
      pull-requests: read # the title
    steps:
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with:
          pattern: part-*
          path: parts
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          capture: parts
          shard: ${{ matrix.shard }}/3

  verdict:
    needs: compare
    if: ${{ !cancelled() }}
    runs-on: ubuntu-latest
    permissions:
      actions: read # the shards' reports
      pull-requests: write # the comment
    steps:
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          mode: merge
          comment: true
