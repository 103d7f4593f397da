# Tests a pull request on your own GPU runner once a maintainer comments `/ok to test <sha>`.
#
# Only `replay` runs the pull request's code, and its token can only read. No run of this workflow
# is ever a baseline, and GitHub gives a comment's run read-only access to the cache: do not widen
# that with `cache-mode`. Use a runner that is thrown away after each job.
name: ok to test

on:
  issue_comment: # zizmor: ignore[dangerous-triggers] the gate is what makes it safe
    types: [created]

permissions: {}

jobs:
  gate:
    if: github.event.issue.pull_request && contains(github.event.comment.body, '/ok')
    runs-on: ubuntu-latest
    permissions:
      pull-requests: write # the reaction and the answer
      statuses: write # pending
    outputs:
      allowed: ${{ steps.gate.outputs.allowed }}
      sha: ${{ steps.gate.outputs.sha }}
      pr: ${{ steps.gate.outputs.pr }}
    steps:
      - id: gate
        uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          mode: gate
          require-full-sha: true

  replay:
    needs: gate
    if: needs.gate.outputs.allowed == 'true'
    runs-on: [self-hosted, linux]
    timeout-minutes: 60
    permissions:
      contents: read
      actions: read # the baseline
      pull-requests: read # the title and the base branch
    outputs:
      verdict: ${{ steps.replay.outputs.verdict }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with:
          ref: ${{ needs.gate.outputs.sha }}
          persist-credentials: false
      - uses: actions/setup-python@a309ff8b426b58ec0e2a45f0f869d46889d02405 # v6.2.0
        with:
          python-version: "3.12"
      - run: pip install pytest --editable .
      - id: replay
        uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          run: pytest tests/
          device: gpu
          workflow: kernels.yml # whose pushes upload the baselines
          pr: ${{ needs.gate.outputs.pr }}
          sha: ${{ needs.gate.outputs.sha }}

  status:
    needs: [gate, replay]
    if: always() && needs.gate.outputs.allowed == 'true'
    runs-on: ubuntu-latest
    permissions:
      statuses: write # the result
    steps:
      - uses: org/kreplay-action@0000000000000000000000000000000000000000 # put a release's commit here
        with:
          mode: status
          sha: ${{ needs.gate.outputs.sha }}
          result: ${{ needs.replay.result }}
          verdict: ${{ needs.replay.outputs.verdict }}
