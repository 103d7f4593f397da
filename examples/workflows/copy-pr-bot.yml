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
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: org/kreplay-action@v1
        with:
          run: pytest tests/
          device: gpu
