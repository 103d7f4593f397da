# The usual set-up: the default branch uploads baselines, and everything else is compared with them.
name: kernels

on:
  push:
    branches: [main, "release/*"]
  pull_request:
  merge_group:
  schedule:
    - cron: "0 4 * * 1" # renews the baseline before GitHub expires it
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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/kreplay-action@v1
        with:
          run: pytest tests/
          baseline-branches: main, release/*
          if-stale-baseline: wait
          comment: true
