name: kreplay
description: Tell a pull request what it did to the project's CUDA kernels.
branding: { icon: repeat, color: green }

# Most inputs are the flag of the same name; an empty one keeps the flag's default.
inputs:
  run:
    description: >-
      A command to capture, such as `pytest tests/`. It runs in bash, in a step that has no token.
  mode:
    description: >-
      `compare` (default); `capture` only runs `run`; `install` only gets the binary; `gate` decides
      an /ok to test comment; `status` sets its final commit status; `merge` joins shards.
  twice:
    description: >-
      `true` runs the command twice, and marks the schedules that differ from themselves.
  no-execute:
    description: >-
      `true` records the command's launches without running them.
  partial:
    description: >-
      `true` if the command runs only some of the tests.
  part:
    description: I/N, if the command is one of N that capture a test suite together.
  variant:
    description: The leg of a build matrix that the command belongs to.
  append:
    description: >-
      `true` adds what the command does to the capture that an earlier step put in `capture`.
  max-input:
    description: KiB of one host write whose contents are still recorded.
  max-contents:
    description: MiB of contents that are recorded in all.
  generator:
    description: >-
      A command that remakes the baseline's kernels from their recorded inputs, in a step that has
      no token. Only a baseline run then needs `capture` or `run`.
  generator-timeout:
    description: Seconds that the generator may take over one input.
  max-changed:
    description: Stops the generator once more than this percentage of the inputs has changed.
  capture:
    description: >-
      The head's capture, written by an earlier step: a folder, a .jsonl file, a zip or a tar.
      A project with only benchmarks needs none.
  benchmarks:
    description: Benchmark result files, as paths or globs, one a line.
  threshold:
    description: >-
      The percentage by which a benchmark may move. Default: 5.
  floor:
    description: The amount by which it may move whatever the percentage, such as 2us.
  any-gpu:
    description: >-
      `true` compares benchmarks even if they ran on different GPU models.
  reset-anchor:
    description: >-
      On a baseline run, restarts the benchmarks' anchors: `true`, or name patterns, one a line.
  config:
    description: A JSON file of these settings, and of thresholds, tolerances and ignores by name.
  fail-on:
    description: >-
      The kinds of finding that fail, such as `code,output`, or `none`. Default: all but added and
      unclear.
  always-fail:
    description: >-
      The kinds that fail under either policy, unless a flag names them, such as `output`.
  policy:
    description: >-
      `accept-when-flagged` (default) or `assert-when-flagged`.
  device:
    description: >-
      `auto` (default), `gpu` or `cpu`.
  launch:
    description: >-
      Which schedules to launch: `changed` (default), `all` or `none`.
  rtol:
    description: Relative tolerance for floating-point results.
  atol:
    description: Absolute tolerance for floating-point results.
  count-threshold:
    description: The percentage by which the CPU device's counts may grow.
  compile-timeout:
    description: Seconds that one kernel may take to compile.
  compile-memory:
    description: MiB that one kernel may take to compile.
  cache:
    description: >-
      Where compiled kernels are kept between runs. Default: GitHub's cache. A folder suits a runner
      that keeps its disk, and `false` keeps nothing.
  cache-size:
    description: >-
      MiB that the cache may hold. Default: 512.
  no-shortcuts:
    description: >-
      `true` compiles both sides of every kernel that differs, each alone.
  launch-timeout:
    description: Seconds that one launch may take.
  search-timeout:
    description: Seconds that a candidate of a tuning search may take to compile.
  timing-budget:
    description: Seconds that a GPU may spend timing one schedule.
  time-budget:
    description: >-
      Seconds for the whole comparison. Set it below the job's own limit, so that the reports are
      written and name what was left.
  keep:
    description: A folder to leave a stand-alone reproducer of each finding in.
  jobs:
    description: >-
      Compilers to run at once. Default: one per usable core.
  arch:
    description: The architecture for loose files, such as sm_80.
  nvrtc:
    description: >-
      Where NVRTC is: its library, a toolkit or conda prefix, or a folder of NVIDIA's wheels.
  nvrtc-options:
    description: NVRTC's options for loose files.
  artifact-name:
    description: The baseline artifact's name; give each leg of a matrix its own.
    default: kreplay
  workflow:
    description: >-
      The file of the workflow that uploads baselines. Default: the one that is running.
  baseline-branches:
    description: >-
      Branches whose pushes make baselines, as names or patterns. Default: the default branch.
  base-branch:
    description: >-
      The branch to compare with. Default: the pull request's base, or the default branch.
  baseline-run:
    description: The id of a run to take the baseline from, whatever its age.
  if-no-baseline:
    description: >-
      `skip` (default) or `fail`.
  if-stale-baseline:
    description: >-
      If the baseline is not of the commit that the change is built on: `warn` (default), `wait` for
      that commit's run, `capture` it with `run`, or `fail`.
  baseline-wait:
    description: >-
      Seconds to wait for that run. Default: 900.
  comment:
    description: >-
      `true` keeps the report in one comment on the pull request; needs `pull-requests: write`.
  shard:
    description: >-
      I/N does one of N shares of the work, and `mode: merge` joins them.
  pr:
    description: On a comment's run, the gate's output `pr`.
  sha:
    description: On a comment's run, the gate's output `sha`.
  vetters:
    description: For the gate, users without write access who may also allow a test.
  require-full-sha:
    description: >-
      `true` makes the gate demand all 40 digits of the commit.
  status-context:
    description: >-
      The name of the commit status. Default: kreplay.
  result:
    description: >-
      For `mode: status`, the `result` of the job that tested.
  verdict:
    description: >-
      For `mode: status`, that job's verdict.
  cuda-version:
    description: >-
      The NVRTC to install with pip, such as 12.8. Default: the runner's own, else 13.0.
  token:
    description: Reads the workflow's runs, its artifacts and the head commit's message.
    default: ${{ github.token }}

outputs:
  allowed:
    description: >-
      From the gate: `true` or `false`.
    value: ${{ steps.gate.outputs.allowed }}
  sha:
    description: From the gate, the full commit to check out.
    value: ${{ steps.gate.outputs.sha }}
  pr:
    description: From the gate, the pull request's number.
    value: ${{ steps.gate.outputs.pr }}
  capture:
    description: The folder that `run` was captured into.
    value: ${{ steps.record.outputs.capture }}
  path:
    description: The binary, to mount in a container; set with `run` or with the mode `install`.
    value: ${{ steps.record.outputs.path }}
  verdict:
    description: pass, accepted, fail, skipped, baseline or error.
    value: ${{ steps.kreplay.outputs.verdict || steps.merge.outputs.verdict || steps.recapture.outputs.verdict || steps.record.outputs.verdict }}
  findings:
    description: The number of findings.
    value: ${{ steps.kreplay.outputs.findings || steps.merge.outputs.findings }}
  failing:
    description: The number of findings that fail.
    value: ${{ steps.kreplay.outputs.failing || steps.merge.outputs.failing }}
  baseline-sha:
    description: The baseline's commit; empty if there was no comparison.
    value: ${{ steps.kreplay.outputs.baseline-sha || steps.merge.outputs.baseline-sha }}
  baseline-run:
    description: The id of the baseline's run; empty if there was no comparison.
    value: ${{ steps.kreplay.outputs.baseline-run || steps.merge.outputs.baseline-run }}
  report:
    description: A folder that holds report.html, report.json and report.md.
    value: ${{ steps.kreplay.outputs.report || steps.merge.outputs.report }}

# Composite, because a Docker action cannot reach a GPU.
runs:
  using: composite
  steps:
    - id: gate
      name: Decide the comment
      if: inputs.mode == 'gate'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" gate
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_OPTION_VETTERS: ${{ inputs.vetters }}
        KREPLAY_OPTION_REQUIRE_FULL_SHA: ${{ inputs.require-full-sha }}
        KREPLAY_OPTION_STATUS_CONTEXT: ${{ inputs.status-context }}

    - id: status
      name: Set the commit's status
      if: inputs.mode == 'status'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" status
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_RESULT: ${{ inputs.result }}
        KREPLAY_OPTION_VERDICT: ${{ inputs.verdict }}
        KREPLAY_OPTION_STATUS_CONTEXT: ${{ inputs.status-context }}

    - id: merge
      name: Merge the shards
      if: inputs.mode == 'merge'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" merge
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_ALWAYS_FAIL: ${{ inputs.always-fail }}
        KREPLAY_OPTION_COMMENT: ${{ inputs.comment }}
        KREPLAY_OPTION_PR: ${{ inputs.pr }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}

    - id: fetch
      name: Fetch the baseline
      if: >-
        (inputs.mode == '' || inputs.mode == 'compare') &&
        (inputs.generator != '' || inputs.if-stale-baseline == 'capture')
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" fetch
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_OPTION_CONFIG: ${{ inputs.config }}
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_WORKFLOW: ${{ inputs.workflow }}
        KREPLAY_OPTION_BASELINE_BRANCHES: ${{ inputs.baseline-branches }}
        KREPLAY_OPTION_BASE_BRANCH: ${{ inputs.base-branch }}
        KREPLAY_OPTION_BASELINE_RUN: ${{ inputs.baseline-run }}
        KREPLAY_OPTION_IF_STALE_BASELINE: ${{ inputs.if-stale-baseline }}
        KREPLAY_OPTION_BASELINE_WAIT: ${{ inputs.baseline-wait }}
        KREPLAY_OPTION_PR: ${{ inputs.pr }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_GENERATOR: ${{ inputs.generator }}

    # The project's own code runs in the next three steps, so they are not given the token.
    - id: regenerate
      name: Run the generator
      if: inputs.generator != '' && steps.fetch.outputs.found == 'true'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" regenerate
      env:
        KREPLAY_BASELINE: ${{ steps.fetch.outputs.baseline }}
        KREPLAY_OPTION_OUTPUT: ${{ steps.fetch.outputs.regenerated }}
        KREPLAY_OPTION_GENERATOR: ${{ inputs.generator }}
        KREPLAY_OPTION_GENERATOR_TIMEOUT: ${{ inputs.generator-timeout }}
        KREPLAY_OPTION_MAX_CHANGED: ${{ inputs.max-changed }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_OPTION_JOBS: ${{ inputs.jobs }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}

    - id: recapture
      name: Capture the commit that the change is built on
      if: inputs.run != '' && inputs.generator == '' && steps.fetch.outputs.recapture != ''
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" recapture
      env:
        KREPLAY_RUN: ${{ inputs.run }}
        KREPLAY_COMMIT: ${{ steps.fetch.outputs.recapture }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_TWICE: ${{ inputs.twice }}
        KREPLAY_OPTION_NO_EXECUTE: ${{ inputs.no-execute }}
        KREPLAY_OPTION_PARTIAL: ${{ inputs.partial }}
        KREPLAY_OPTION_MAX_INPUT: ${{ inputs.max-input }}
        KREPLAY_OPTION_MAX_CONTENTS: ${{ inputs.max-contents }}
        KREPLAY_OPTION_VARIANT: ${{ inputs.variant }}

    - id: record
      name: Capture the command
      if: >-
        (inputs.run != '' || inputs.mode != '') &&
        inputs.mode != 'gate' && inputs.mode != 'status' && inputs.mode != 'merge' &&
        steps.regenerate.outcome != 'success'
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh" record
      env:
        KREPLAY_RUN: ${{ inputs.run }}
        KREPLAY_MODE: ${{ inputs.mode }}
        KREPLAY_FOLDER: ${{ inputs.capture }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_TWICE: ${{ inputs.twice }}
        KREPLAY_OPTION_NO_EXECUTE: ${{ inputs.no-execute }}
        KREPLAY_OPTION_PARTIAL: ${{ inputs.partial }}
        KREPLAY_OPTION_APPEND: ${{ inputs.append }}
        KREPLAY_OPTION_MAX_INPUT: ${{ inputs.max-input }}
        KREPLAY_OPTION_MAX_CONTENTS: ${{ inputs.max-contents }}
        KREPLAY_OPTION_PART: ${{ inputs.part }}
        KREPLAY_OPTION_VARIANT: ${{ inputs.variant }}

    - id: restore
      name: Restore the compile cache
      if: (inputs.mode == '' || inputs.mode == 'compare') && inputs.cache == ''
      continue-on-error: true
      uses: actions/cache/restore@v5
      with:
        path: ${{ runner.temp }}/kreplay-cache
        key: kreplay/${{ runner.arch }}/${{ inputs.artifact-name }}/${{ inputs.shard }}/${{ github.run_id }}-${{ github.run_attempt }}
        restore-keys: kreplay/${{ runner.arch }}/${{ inputs.artifact-name }}/${{ inputs.shard }}/

    # A command that fails has failed the action, but what it recorded is still reported.
    - id: kreplay
      name: Replay the kernels
      if: >-
        !cancelled() && (inputs.mode == '' || inputs.mode == 'compare') &&
        steps.recapture.outcome != 'failure' &&
        (steps.record.outcome != 'failure' || steps.record.outputs.capture != '')
      shell: bash
      run: exec bash "$GITHUB_ACTION_PATH/entrypoint.sh"
      env:
        GITHUB_TOKEN: ${{ inputs.token }}
        KREPLAY_CUDA_VERSION: ${{ inputs.cuda-version }}
        KREPLAY_OPTION_CAPTURE: ${{ steps.record.outputs.capture || inputs.capture }}
        KREPLAY_OPTION_BASELINE: ${{ steps.fetch.outputs.baseline }}
        KREPLAY_OPTION_REGENERATED: ${{ steps.fetch.outputs.regenerated }}
        KREPLAY_OPTION_BENCHMARKS: ${{ inputs.benchmarks }}
        KREPLAY_OPTION_THRESHOLD: ${{ inputs.threshold }}
        KREPLAY_OPTION_FLOOR: ${{ inputs.floor }}
        KREPLAY_OPTION_ANY_GPU: ${{ inputs.any-gpu }}
        KREPLAY_OPTION_RESET_ANCHOR: ${{ inputs.reset-anchor }}
        KREPLAY_OPTION_CONFIG: ${{ inputs.config }}
        KREPLAY_OPTION_FAIL_ON: ${{ inputs.fail-on }}
        KREPLAY_OPTION_ALWAYS_FAIL: ${{ inputs.always-fail }}
        KREPLAY_OPTION_POLICY: ${{ inputs.policy }}
        KREPLAY_OPTION_DEVICE: ${{ inputs.device }}
        KREPLAY_OPTION_LAUNCH: ${{ inputs.launch }}
        KREPLAY_OPTION_RTOL: ${{ inputs.rtol }}
        KREPLAY_OPTION_ATOL: ${{ inputs.atol }}
        KREPLAY_OPTION_COUNT_THRESHOLD: ${{ inputs.count-threshold }}
        KREPLAY_OPTION_COMPILE_TIMEOUT: ${{ inputs.compile-timeout }}
        KREPLAY_OPTION_COMPILE_MEMORY: ${{ inputs.compile-memory }}
        KREPLAY_OPTION_CACHE: ${{ inputs.cache }}
        KREPLAY_OPTION_CACHE_SIZE: ${{ inputs.cache-size }}
        KREPLAY_OPTION_NO_SHORTCUTS: ${{ inputs.no-shortcuts }}
        KREPLAY_OPTION_LAUNCH_TIMEOUT: ${{ inputs.launch-timeout }}
        KREPLAY_OPTION_SEARCH_TIMEOUT: ${{ inputs.search-timeout }}
        KREPLAY_OPTION_TIMING_BUDGET: ${{ inputs.timing-budget }}
        KREPLAY_OPTION_TIME_BUDGET: ${{ inputs.time-budget }}
        KREPLAY_OPTION_KEEP: ${{ inputs.keep }}
        KREPLAY_OPTION_JOBS: ${{ inputs.jobs }}
        KREPLAY_OPTION_ARCH: ${{ inputs.arch }}
        KREPLAY_OPTION_NVRTC: ${{ inputs.nvrtc }}
        KREPLAY_OPTION_NVRTC_OPTIONS: ${{ inputs.nvrtc-options }}
        KREPLAY_OPTION_ARTIFACT_NAME: ${{ inputs.artifact-name }}
        KREPLAY_OPTION_WORKFLOW: ${{ inputs.workflow }}
        KREPLAY_OPTION_BASELINE_BRANCHES: ${{ inputs.baseline-branches }}
        KREPLAY_OPTION_BASE_BRANCH: ${{ inputs.base-branch }}
        KREPLAY_OPTION_BASELINE_RUN: ${{ inputs.baseline-run }}
        KREPLAY_OPTION_IF_STALE_BASELINE: ${{ inputs.if-stale-baseline }}
        KREPLAY_OPTION_BASELINE_WAIT: ${{ inputs.baseline-wait }}
        KREPLAY_OPTION_PR: ${{ inputs.pr }}
        KREPLAY_OPTION_SHA: ${{ inputs.sha }}
        KREPLAY_OPTION_IF_NO_BASELINE: ${{ inputs.if-no-baseline }}
        KREPLAY_OPTION_COMMENT: ${{ inputs.comment }}
        KREPLAY_OPTION_SHARD: ${{ inputs.shard }}
        KREPLAY_OPTION_BASE_CAPTURE: ${{ steps.recapture.outputs.capture }}
        KREPLAY_OPTION_CAPTURED_HERE: ${{ steps.record.outputs.here }}

    # These two events run a pull request's code in the default branch's name, whose caches every
    # other run would restore.
    - name: Save the compile cache
      if: >-
        !cancelled() && steps.restore.outcome == 'success' && steps.kreplay.outputs.compiled != '' &&
        github.event_name != 'issue_comment' && github.event_name != 'workflow_run'
      continue-on-error: true
      uses: actions/cache/save@v5
      with:
        path: ${{ runner.temp }}/kreplay-cache
        key: ${{ steps.restore.outputs.cache-primary-key }}

    - name: Upload the baseline
      if: steps.kreplay.outputs.upload == 'true'
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || 'kreplay' }}
        # The capture itself may have a hidden name; hidden files inside it, such as .git, stay out.
        include-hidden-files: true
        path: |
          ${{ steps.kreplay.outputs.capture || steps.record.outputs.capture || inputs.capture }}
          !${{ steps.kreplay.outputs.capture || steps.record.outputs.capture || inputs.capture }}/**/.*
        if-no-files-found: error

    # The verdict is in the exit status, so a report that cannot be stored does not change it.
    - name: Upload the report
      if: ${{ !cancelled() && (steps.kreplay.outputs.report || steps.merge.outputs.report) }}
      continue-on-error: true
      uses: actions/upload-artifact@v7
      with:
        name: ${{ inputs.artifact-name || 'kreplay' }}-report${{ steps.kreplay.outputs.suffix }}
        path: ${{ steps.kreplay.outputs.report || steps.merge.outputs.report }}
        overwrite: true
